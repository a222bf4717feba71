import { readdirSync } from 'node:fs';
import avscUtils from 'avsc/lib/utils.js';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished } from 'vitest';
import { columnsOf, createAvroType, loadSchemaFile } from '../../../src/codecs/avro/index.ts';
import { parseSchema } from '../../../src/codecs/avro/parse-schema.ts';
import { RecordScanner } from '../../../src/runtime/schemas/scanner.ts';
import { oracleOf } from '../../codecs/avro/oracle.ts';
import { diceOf, randomRequests, randomSchema, randomValue } from '../../codecs/avro/random.ts';
import { batchesOf, planOf, scanAll } from '../../codecs/avro/support.ts';
import { hasSharedData, sharedData } from '../../support/shared-data.ts';

const runs = { seed: 2027, numRuns: 250, endOnFailure: true };

function caseOf(dice, schema = randomSchema(dice), requests) {
  const type = createAvroType(schema, { wrapUnions: true });
  const plan = planOf(requests ?? randomRequests(type, dice));
  const scanner = new RecordScanner({ topic: 't', framing: 'none', declared: parseSchema(schema) }, plan);
  const oracle = oracleOf(schema, type, plan);
  return {
    type,
    bodies: Array.from({ length: 16 }, () => type.toBuffer(randomValue(type, dice))),
    expected: (body) => body && oracle(type.fromBuffer(body)),
    scan: (values, ...range) =>
      scanAll(
        scanner,
        plan,
        batchesOf(values, () => dice.below(4) === 0),
        ...range,
      ),
  };
}

function forSeeds(check) {
  return fc.assert(
    fc.asyncProperty(fc.noBias(fc.integer()), (seed) => check(diceOf(seed))),
    runs,
  );
}

it('reads what avsc reads, for any schema, plan, batch split and offset range', () =>
  forSeeds(async (dice) => {
    const { bodies, expected, scan } = caseOf(dice);
    const values = bodies.map((body) => (dice.below(10) ? body : null));
    const wanted = values.map(expected);
    expect(await scan(values)).toEqual(wanted);
    const [from, to] = [dice.below(8), dice.below(20)];
    expect(await scan(values, from, to)).toEqual(wanted.slice(from, to));
  }));

it('finds every truncated or extended body undecodable', () =>
  forSeeds(async (dice) => {
    const { bodies, scan } = caseOf(dice);
    const cut = bodies
      .filter(({ length }) => length > 0)
      .map((body) => body.subarray(0, dice.below(body.length)));
    const extended = bodies.map((body) => Buffer.concat([body, Buffer.of(dice.below(256))]));
    expect(await scan([...cut, ...extended])).toEqual([
      ...cut.map(() => expect.stringMatching(/ends early|past the end|count is too large/)),
      ...extended.map(() => 'bytes are left over after the last field'),
    ]);
  }));

it('on corrupted bytes, accepts nothing that avsc refuses and refuses nothing that avsc would write', async () => {
  // avsc trusts item counts, and would exhaust the heap.
  const { prototype } = avscUtils.Tap;
  const { readLong } = prototype;
  prototype.readLong = function () {
    const size = readLong.call(this);
    if (Math.abs(size) > 20_000) throw new Error('too large to try');
    return size;
  };
  onTestFinished(() => {
    prototype.readLong = readLong;
  });
  const seen = { refused: 0, compared: 0 };
  await forSeeds(async (dice) => {
    const { type, bodies, expected, scan } = caseOf(dice);
    const values = bodies.map((body) => {
      const bytes = [...body];
      const noise = dice.list(3, () => dice.pick([0, 1, 2, 0x80, 0xff, dice.below(256)]));
      bytes.splice(dice.below(bytes.length + 1), dice.below(3), ...noise);
      return Buffer.from(bytes);
    });
    const outcomes = await scan(values);
    expect((await scan(values.toReversed())).reverse()).toEqual(outcomes);
    for (const [index, value] of values.entries()) {
      let rewritten: unknown;
      try {
        rewritten = type.toBuffer(type.fromBuffer(value));
      } catch (error) {
        if (error.message !== 'too large to try') expect(outcomes[index]).toBeTypeOf('string');
        seen.refused++;
        continue;
      }
      if (!value.equals(rewritten)) continue;
      expect(outcomes[index]).toEqual(expected(value));
      seen.compared++;
    }
  });
  expect(Math.min(seen.refused, seen.compared)).toBeGreaterThan(500);
});

describe.skipIf(!hasSharedData)('schemas from other projects', () => {
  it('reads every column of each as avsc does', async () => {
    const files = readdirSync(sharedData('avro'), { recursive: true }).filter((file) =>
      /avsc$|schema\.json$/.test(file),
    );
    expect(files.length).toBeGreaterThanOrEqual(10);
    for (const file of files) {
      const schema = loadSchemaFile(sharedData(`avro/${file}`));
      const paths = columnsOf(schema).map((path) => path.replace('*', 'a'));
      const requests = paths.flatMap((path) =>
        ['presence', 'key', 'value', 'time'].map((as) => `${as}:${path}`),
      );
      const { bodies, expected, scan } = caseOf(diceOf(1), schema, requests);
      expect(requests, file).not.toEqual([]);
      expect(await scan(bodies), file).toEqual(bodies.map(expected));
    }
  });
});
