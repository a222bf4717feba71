/** A schema is refused or compiles; each record gets one outcome, which its neighbours do not affect. */
import assert from 'node:assert/strict';
import { canonicalForm, crc64 } from '../../src/codecs/avro/canonical.ts';
import { createAvroType } from '../../src/codecs/avro/index.ts';
import { InvalidSchema, parseSchema } from '../../src/codecs/avro/parse-schema.ts';
import { singleObjectPrefix } from '../../src/runtime/schemas/framing.ts';
import { RecordScanner } from '../../src/runtime/schemas/scanner.ts';
import { randomRequests, randomSchema, randomValue } from '../codecs/avro/random.ts';
import { batchesOf, planOf, scanAll } from '../codecs/avro/support.ts';
import { mutateBytes, mutateSchema } from './mutate.ts';

const SCHEMA_MUTANTS = 8;
const EMPTY_TOPIC = { name: 'schemas', find() {}, async refresh() {} };

export async function fuzzAvro(dice, count: (outcome: string) => void) {
  const json = randomSchema(dice);
  const type = createAvroType(json, { wrapUnions: true });
  const plan = planOf(randomRequests(type, dice));
  const bodies = Array.from({ length: 8 }, () => type.toBuffer(randomValue(type, dice)));

  const scanWith = async (writer, declared) => {
    const prefix = singleObjectPrefix(crc64(canonicalForm(writer)));
    const sources = { topic: 't', framing: 'auto', declared, older: [writer], schemaTopic: EMPTY_TOPIC };
    const scanner = new RecordScanner(sources, plan);
    const damaged = [...bodies, ...bodies, ...bodies].map((body) => mutateBytes(body, dice));
    const values = [...bodies, ...damaged].map((body) => Buffer.concat([prefix, body]));
    const outcomes = await scanAll(scanner, plan, batchesOf(values));
    assert.equal(outcomes.length, values.length);
    assert.deepEqual((await scanAll(scanner, plan, batchesOf(values.toReversed()))).reverse(), outcomes);
    await scanner.columns(batchesOf(values));
    for (const outcome of outcomes) count(typeof outcome === 'string' ? 'refused' : 'read');
    return outcomes.slice(0, bodies.length);
  };

  const original = parseSchema(json);
  assert.ok((await scanWith(original, original)).every(Array.isArray), 'undamaged rows are read');
  for (let left = SCHEMA_MUTANTS; left > 0; left--) {
    const mutant = parsed(mutateSchema(json, dice));
    count(mutant ? 'schemas compiled' : 'schemas refused');
    if (mutant) await (dice.below(2) ? scanWith(mutant, original) : scanWith(original, mutant));
  }
}

function parsed(json: unknown) {
  try {
    return parseSchema(json);
  } catch (error) {
    if (error instanceof InvalidSchema) return undefined;
    throw error;
  }
}
