/** Kafka Connect's wrapper, `{"schema": ..., "payload": ...}`, and the schema language inside it. */
import { type AvroType, isJsonObject, LIMITS } from '../avro/model.ts';
import { InvalidSchema, parseSchema } from '../avro/parse-schema.ts';
import { startsWith } from '../avro/wire.ts';
import { parseOrNothing } from './readings.ts';
import { CLOSE_OBJECT, COMMA, nameAt, OPEN_OBJECT, skipName, skipSpace, skipValue } from './syntax.ts';

export interface Span {
  readonly from: number;
  readonly to: number;
}

const FIRST_NAMES = ['"schema"', '"payload"'].map((name) => Buffer.from(name));
const AVRO_NAMES = new Map([
  ...['int8', 'int16', 'int32'].map((name) => [name, 'int'] as const),
  ...['float', 'double', 'boolean', 'string', 'bytes'].map((name) => [name, name] as const),
  ['int64', 'long'],
  // No column's type is looked up below these.
  ['array', 'null'],
  ['map', 'null'],
]);

/** Where the two parts lie, if the value at `from` is an object with those names and no others. */
export function wrapperAt(
  bytes: Buffer,
  from: number,
  end: number,
): { schema: Span; payload: Span } | undefined {
  if (bytes[from] !== OPEN_OBJECT) return undefined;
  let at = skipSpace(bytes, from + 1, end);
  if (!startsWith(bytes, at, FIRST_NAMES[0]) && !startsWith(bytes, at, FIRST_NAMES[1])) return undefined;
  const spans = new Map<string, Span>();
  for (const closer of [COMMA, CLOSE_OBJECT]) {
    const nameEnd = skipName(bytes, at, end);
    if (nameEnd < 0) return undefined;
    const start = skipSpace(bytes, nameEnd, end);
    const to = skipValue(bytes, start, end, 0);
    if (to < 0) return undefined;
    const closerAt = skipSpace(bytes, to, end);
    if (closerAt === end || bytes[closerAt] !== closer) return undefined;
    spans.set(nameAt(bytes, at, end), { from: start, to });
    at = skipSpace(bytes, closerAt + 1, end);
  }
  const [schema, payload] = [spans.get('schema'), spans.get('payload')];
  return at === end && schema && payload ? { schema, payload } : undefined;
}

/** Undefined when the text is no Connect schema. One that is null, or past the limits, tells nothing. */
export function connectType(text: string): AvroType | undefined {
  const json = parseOrNothing(text);
  const isSchema = isJsonObject(json) && (json.type === 'struct' || AVRO_NAMES.has(json.type as string));
  if (!isSchema && json !== null) return undefined;
  let records = 0;
  const asAvro = (part: unknown, depth: number): unknown => {
    if (!isJsonObject(part) || depth > LIMITS.schemaDepth) return 'null';
    const logical = { 'connect.name': part.name, 'connect.parameters': part.parameters };
    if (part.type !== 'struct' || !Array.isArray(part.fields)) {
      return { ...logical, type: AVRO_NAMES.get(part.type as string) ?? 'null' };
    }
    const fields = part.fields
      .filter(isJsonObject)
      .map((field) => ({ name: field.field, type: asAvro(field, depth + 1) }));
    return { ...logical, type: 'record', name: `Struct${records++}`, fields };
  };
  try {
    return parseSchema(asAvro(json, 0));
  } catch (error) {
    if (error instanceof InvalidSchema) return { kind: 'null' };
    throw error;
  }
}
