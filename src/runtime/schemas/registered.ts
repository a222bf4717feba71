/** Puts a registered schema together with those that it refers to. */
import { type AvroType, LIMITS } from '../../codecs/avro/model.ts';
import { InvalidSchema, parseSchema } from '../../codecs/avro/parse-schema.ts';
import { jsonOrNothing } from './registry-link.ts';

const MAX_REFERENCES = 1000;

export type Registered =
  | { readonly format: 'avro'; readonly schema: AvroType }
  | { readonly format: 'json' }
  /** `problem` follows the schema's name in a sentence. */
  | { readonly format: 'unreadable'; readonly problem: string };

export interface Entry {
  readonly text: string;
  /** AVRO, JSON or PROTOBUF. */
  readonly type: string;
  readonly references: readonly { readonly id: string; load(): Promise<Entry> }[];
}

export async function assemble(entry: Entry): Promise<Registered> {
  if (entry.type === 'JSON') return { format: 'json' };
  if (entry.type !== 'AVRO') return unusable(`is ${entry.type}, not Avro`);
  const texts: string[] = [];
  const seen = new Set<string>();
  let size = 0;
  const fits = () => seen.size <= MAX_REFERENCES && size <= LIMITS.schemaBytes;
  const collect = async ({ text, references }: Entry): Promise<void> => {
    size += Buffer.byteLength(text);
    for (const { id, load } of references) {
      if (seen.has(id)) continue;
      seen.add(id);
      if (fits()) await collect(await load());
    }
    texts.push(text);
  };
  await collect(entry);
  if (!fits())
    return unusable(`is over the limit of ${LIMITS.schemaBytes} bytes or ${MAX_REFERENCES} references`);
  const schemas = texts.map(jsonOrNothing);
  if (schemas.includes(undefined)) return unusable('is invalid: it is not JSON');
  try {
    return { format: 'avro', schema: parseSchema(schemas.pop(), schemas) };
  } catch (error) {
    if (error instanceof InvalidSchema) return unusable(`is invalid: ${error.problem}`);
    throw error;
  }
}

function unusable(problem: string): Registered {
  return { format: 'unreadable', problem };
}
