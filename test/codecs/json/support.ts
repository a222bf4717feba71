import { BlockWriter } from '../../../src/codecs/avro/block-writer.ts';
import { parseSchema } from '../../../src/codecs/avro/parse-schema.ts';
import { JsonPayload } from '../../../src/codecs/json/payload.ts';
import { cellsOf, planOf } from '../avro/support.ts';

/** Reads one text at a time: its cells, or why it is undecodable. The bytes around it would mend a cut. */
export function jsonReaderOf(requests, declared) {
  const plan = planOf(requests);
  const output = new BlockWriter(plan);
  const payload = new JsonPayload(output.columns, declared && parseSchema(declared));
  const read = (text, after = '0"}]}') => {
    output.reset(1);
    const bytes = Buffer.concat([Buffer.from('-'), Buffer.from(text), Buffer.from(after)]);
    return payload.read(bytes, 1, bytes.length - after.length, 0) ?? cellsOf(output.block, plan, 0);
  };
  return Object.assign(read, { shape: () => payload.shape() });
}

export const fieldsOf = (shape) => shape && Object.fromEntries(shape.fields);
