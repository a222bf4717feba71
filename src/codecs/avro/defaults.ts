import { type AvroType, type Field, isJsonObject, LIMITS } from './model.ts';

/**
 * A field's default as Avro bytes, so that it is read like any written value. Undefined when the default
 * does not suit the type, or expands past the limits on schemas.
 */
export function encodeDefault(field: Field): Buffer | undefined {
  let budget: number = LIMITS.schemaTypes;
  const encode = (type: AvroType, json: unknown, depth: number): Buffer | undefined => {
    if (--budget < 0 || depth > LIMITS.schemaDepth) return undefined;
    const inner = (child: AvroType, value: unknown) => encode(child, value, depth + 1);
    switch (type.kind) {
      case 'union':
        for (const [index, branch] of type.branches.entries()) {
          const bytes = inner(branch, json);
          if (bytes) return join([varint(index), bytes]);
        }
        return undefined;
      case 'record': {
        if (!isJsonObject(json)) return undefined;
        const given = ({ name, default: fallback }: Field) =>
          Object.hasOwn(json, name) ? json[name] : fallback;
        return join(type.fields.map((part) => inner(part.type, given(part))));
      }
      case 'array':
        return Array.isArray(json) ? blocks(json.map((item) => inner(type.items, item))) : undefined;
      case 'map':
        if (!isJsonObject(json)) return undefined;
        return blocks(
          Object.entries(json).map(([key, value]) =>
            join([sized(Buffer.from(key)), inner(type.values, value)]),
          ),
        );
      default:
        return encodeScalar(type, json);
    }
  };
  return encode(field.type, field.default, 0);
}

function encodeScalar(type: AvroType, json: unknown): Buffer | undefined {
  if (json === null) return type.kind === 'null' ? Buffer.alloc(0) : undefined;
  if (typeof json === 'boolean') return type.kind === 'boolean' ? Buffer.of(Number(json)) : undefined;
  if (typeof json === 'number') {
    const bytes = Buffer.alloc(8);
    if (type.kind === 'float') return bytes.subarray(0, bytes.writeFloatLE(json));
    if (type.kind === 'double') return bytes.subarray(0, bytes.writeDoubleLE(json));
    const fits = type.kind === 'int' ? json === (json | 0) : type.kind === 'long' && Number.isInteger(json);
    return fits ? varint(json) : undefined;
  }
  if (typeof json !== 'string') return undefined;
  if (type.kind === 'string') return sized(Buffer.from(json));
  if (type.kind === 'bytes') return sized(Buffer.from(json, 'latin1'));
  if (type.kind === 'fixed' && json.length === type.size) return Buffer.from(json, 'latin1');
  return type.kind === 'enum' && type.symbols.includes(json) ? varint(type.symbols.indexOf(json)) : undefined;
}

const MAX_LONG = 2n ** 63n - 1n;

function varint(value: number): Buffer {
  // JSON rounds the largest long up to 2^63.
  const long = value >= 2 ** 63 ? MAX_LONG : BigInt(Math.max(value, -(2 ** 63)));
  const bytes: number[] = [];
  let rest = (long << 1n) ^ (long >> 63n);
  for (; rest > 0x7fn; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return Buffer.of(...bytes, Number(rest));
}

export function sized(bytes: Buffer): Buffer {
  return Buffer.concat([varint(bytes.length), bytes]);
}

function blocks(items: readonly (Buffer | undefined)[]): Buffer | undefined {
  return items.length === 0 ? varint(0) : join([varint(items.length), ...items, varint(0)]);
}

function join(parts: readonly (Buffer | undefined)[]): Buffer | undefined {
  return parts.every((part) => part !== undefined) ? Buffer.concat(parts) : undefined;
}
