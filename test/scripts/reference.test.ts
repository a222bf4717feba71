import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { createEstate } from '../../producers/estate/index.ts';
import { referenceFiles } from '../../scripts/reference/files.ts';
import { ROOT } from '../../scripts/tools.mjs';
import { buildContract } from '../../src/core/contract/contract.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');

it.each(Object.entries(referenceFiles()))('%s is current; else run `npm run reference`', (path, text) => {
  expect(read(path)).toBe(text);
});

describe("the contract's JSON Schema", () => {
  const validate = new Ajv({ allowUnionTypes: true }).compile(
    JSON.parse(read('schemas/contract.schema.json')),
  );
  const files = readdirSync(join(ROOT, 'examples'), { recursive: true }).filter((name) =>
    name.endsWith('.yaml'),
  );
  const estate = (cadence) => createEstate({ seed: 1, days: 1, cadence, storm: false }).contract;

  it.each([
    ...files.map((name) => [name, parse(read(`examples/${name}`))]),
    ['docs/contract.md', parse(/```yaml\n(.*?)```/s.exec(read('docs/contract.md'))[1])],
    ['the streaming demo', estate('stream')],
    ['the daily demo', estate('daily')],
  ])('accepts %s, as the program does', (_, contract) => {
    validate(contract);
    expect(validate.errors).toBeNull();
    expect(buildContract(contract).tables.size).toBeGreaterThan(0);
  });

  it.each([
    [{}],
    [{ events: 'xml', tables: { a: {} } }],
    [{ tables: { a: { nuls: ['x'] } } }],
    [{ tables: { a: { references: [{ to: 'a' }] } } }],
  ])('refuses %j, as the program does', (contract) => {
    expect(validate(contract)).toBe(false);
    expect(() => buildContract(contract)).toThrow();
  });
});

it('keeps registry addresses out of the lock file', () => {
  const { packages } = JSON.parse(read('package-lock.json'));
  expect(Object.values(packages).filter((entry) => 'resolved' in entry)).toEqual([]);
});
