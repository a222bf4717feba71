import { mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { parseContract } from '../../../src/core/contract/contract.ts';
import { check, importOdcs, lint } from '../../../src/index.ts';
import { hasSharedData, sharedData } from '../../support/shared-data.ts';

const home = mkdtempSync(join(tmpdir(), 'sentinel-odcs-'));
afterAll(() => rmSync(home, { recursive: true }));

function write(name, text) {
  writeFileSync(join(home, name), text);
  return join(home, name);
}
const fileOf = (body) =>
  write('contract.odcs.yaml', stringify({ apiVersion: 'v3.1.0', kind: 'DataContract', ...body }));
const objectOf = (property, rest = {}) => ({ name: 't', properties: [{ name: 'x', ...property }], ...rest });

/** Judges each table's rows by the file, and returns the events. */
async function judge(contract, tables) {
  const files = Object.entries(tables).map(([name, rows]) => [
    name,
    write(`${name}.jsonl`, rows.map((row) => JSON.stringify(row)).join('\n')),
  ]);
  const events = [];
  await check({ contract, files: Object.fromEntries(files), onEvent: (event) => events.push(event) });
  return events;
}
const statusOf = (events, name = 't') =>
  events.findLast(({ type, table }) => type === 'verdict' && table === name).status;
const metric = (name, rest) => ({ quality: [{ metric: name, ...rest }] });
const options = (logicalType, logicalTypeOptions) => ({ logicalType, logicalTypeOptions });

describe('a rule holds for one file and fails for another', () => {
  test.each([
    [{ required: true }, [1, 2], [1, null]],
    [{ unique: true }, [1, 2, null, null], [1, 1]],
    [{ primaryKey: true }, [1, 2], [1, null]],
    [{ logicalType: 'integer' }, [1, null], [1.5]],
    [options('string', { minLength: 2, maxLength: 3 }), ['ab', 'abc'], ['abcd']],
    [options('string', { pattern: '^A\\d"$' }), ['A1"'], ['B1"']],
    [options('number', { minimum: 0, exclusiveMaximum: 5 }), [0, 4.9], [5]],
    [options('number', { minimum: 0, exclusiveMinimum: true }), [0.1], [0]],
    [options('integer', { multipleOf: 5 }), [10], [11]],
    [options('date', { exclusiveMinimum: '2020-01-01' }), ['2020-01-02'], ['2020-01-01']],
    [
      options('timestamp', { maximum: '2021-01-01 00:00:00+10:00' }),
      ['2020-12-31T14:00:00Z'],
      ['2020-12-31T14:00:01Z'],
    ],
    [{ properties: [{ name: 'y', required: true }] }, [null, { y: 1 }], [{ y: 1 }, { z: 1 }]],
    [options('object', { required: ['y'] }), [null, { y: 1 }], [{ z: 1 }]],
    [metric('nullValues', { mustBeLessThan: 50, unit: 'percent' }), [1, 2, null], [1, null]],
    [metric('nullValues', { mustBeBetween: [0, 2] }), [1, null], [1, 1]],
    [metric('nullValues', { mustBeBetween: [0, 2] }), [1, null], [1, null, null]],
    [metric('nullValues', { mustNotBeBetween: [0, 2] }), [1, null, null], [1, null]],
    [
      metric('missingValues', { mustBeLessOrEqualTo: 1, arguments: { missingValues: [null, 'N/A'] } }),
      ['a', 'N/A'],
      [null, 'N/A'],
    ],
    [
      metric('invalidValues', { mustBe: 0, arguments: { validValues: ['kg', 1, true] } }),
      ['kg', '1', 'true', null],
      ['lb'],
    ],
    [metric('invalidValues', { mustBeLessThan: 2, arguments: { pattern: '^a' } }), ['a', 'b'], ['b', 'b']],
    [metric('duplicateValues', { mustNotBe: 1 }), [1, 1, 1], [1, 1]],
    [metric('rowCount', { mustBeBetween: [1, 3] }), [1, 2], [1, 2, 3]],
    [{ quality: [{ rule: 'validValues', validValues: ['a'] }] }, ['a'], ['b']],
  ])('%j', async (property, passing, failing) => {
    const contract = fileOf({ schema: [objectOf(property)] });
    for (const [values, status] of [
      [passing, 'OK'],
      [failing, 'CRITICAL'],
    ]) {
      const events = await judge(contract, { t: values.map((x) => ({ x, other: 1 })) });
      expect(events.filter(({ code }) => code === 'not-enforced')).toEqual([]);
      expect(statusOf(events)).toBe(status);
    }
  });

  test('a composite relationship, by name and by id, with physical names', async () => {
    const key = (name, primaryKeyPosition) => ({
      id: `${name}_id`,
      name,
      physicalName: `p_${name}`,
      primaryKey: true,
      primaryKeyPosition,
    });
    const parent = { id: 'p1', name: 'p', properties: [key('b', 2), key('a', 1)] };
    const relationships = [{ from: ['t.y', 't.x'], to: ['p.b', 'schema/p1/properties/a_id'] }];
    const contract = fileOf({
      schema: [{ name: 't', properties: [{ name: 'x' }, { name: 'y' }], relationships }, parent],
    });
    const p = [{ p_a: 1, p_b: 2 }];
    expect(statusOf(await judge(contract, { p, t: [{ x: 1, y: 2 }] }))).toBe('OK');
    expect(statusOf(await judge(contract, { p, t: [{ x: 2, y: 1 }] }))).toBe('CRITICAL');
  });

  test('latency', async () => {
    const slaProperties = [{ property: 'latency', value: 2, unit: 'd', element: 't.x' }];
    const contract = fileOf({ schema: [objectOf({ logicalType: 'date' })], slaProperties });
    const paged = async (...days) =>
      (await judge(contract, { t: days.map((day) => ({ x: `2024-03-0${day}` })) })).flatMap(
        ({ type, check }) => (type === 'alert' ? check : []),
      );
    expect([await paged(1, 3, 5), await paged(1, 5)]).toEqual([[], ['freshness']]);
  });
});

test('severities, optional columns and settings of our own carry over', async () => {
  const customProperties = [{ property: 'sentinel', value: { assert: ['WITHIN("x", 0, 9, severity=S0)'] } }];
  const object = objectOf(metric('duplicateValues', { mustBe: 0, severity: 'warning' }), {
    customProperties,
    physicalType: 'topic',
  });
  object.properties.push({ name: 'absent', logicalType: 'string' });
  const events = await judge(fileOf({ schema: [object] }), { t: [{ x: 10 }, { x: 10 }] });
  expect(statusOf(events)).toBe('WARN');
  expect(
    events[0].checks.filter(({ outcome }) => outcome === 'warn').map(({ severity }) => severity),
  ).toEqual(['S1', 'S0']);
});

test('each rule that is not enforced is listed by import, lint and check, with its line', async () => {
  const quality = [
    { type: 'sql', query: 'select 1', mustBe: 0 },
    { metric: 'nullValues' },
    { metric: 'nullValues', mustBe: '0) x' },
  ];
  const property = {
    quality,
    logicalTypeOptions: { pattern: '(?=a)' },
    relationships: [{ to: 'elsewhere.id' }],
    items: { required: true },
  };
  const file = fileOf({ schema: [objectOf(property)], slaProperties: [{ property: 'retention', value: 3 }] });
  const { unenforced, text } = await importOdcs({ file });
  const rules = [
    'SLA retention',
    'pattern',
    'sql rule',
    'nullValues',
    'nullValues',
    'required',
    'relationship to elsewhere.id',
  ];
  expect(unenforced.map(({ rule }) => rule)).toEqual(rules);
  expect(unenforced[2].where).toBe(`${file}:8`);
  expect(text.match(/^#.*Not enforced/gm)).toHaveLength(rules.length);
  expect((await lint({ contract: file })).findings.filter(({ rule }) => rule === 'odcs')).toHaveLength(
    rules.length,
  );
  expect((await judge(file, { t: [{ x: 1 }] })).filter(({ code }) => code === 'not-enforced')).toHaveLength(
    rules.length,
  );
});

test.each([
  [{ apiVersion: 'v2.2.2' }, /:1: apiVersion: expected version 3/],
  [{ schema: [objectOf({ required: 'yes' })] }, /:7: schema.0.properties.0.required: expected true or false/],
  [{ schema: [objectOf({}), objectOf({})] }, /second object named t/],
])('%j is refused', async (body, message) => {
  await expect(importOdcs({ file: fileOf(body) })).rejects.toThrow(message);
});

const examples = sharedData('odcs/examples');

test.skipIf(!hasSharedData)(
  "each of the standard's examples imports, or is refused for having no schema",
  async () => {
    const names = readdirSync(examples, { recursive: true }).filter((name) => name.endsWith('.yaml'));
    const refused = [];
    for (const name of names.sort()) {
      const result = await importOdcs({ file: join(examples, name) }).catch((error) => error);
      if (result instanceof Error) {
        expect(result.message).toContain('has nothing to check');
        refused.push(name.split('/')[0]);
      } else {
        expect(parseContract(result.text, name, (path) => path).input).toEqual(result.contract);
      }
    }
    expect([names.length, refused]).toEqual([18, ['roles', 'server', 'sla', 'stakeholders']]);
  },
);
