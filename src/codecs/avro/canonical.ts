import type { AvroType } from './model.ts';

/** The specification's Parsing Canonical Form, which leaves logical types out. */
export function canonicalForm(type: AvroType): string {
  return JSON.stringify(canonical(type, new Set(), false));
}

/** Equal for two schemas exactly when they read the same bytes as the same columns and values. */
export function readingForm(type: AvroType): string {
  return JSON.stringify(canonical(type, new Set(), true));
}

function canonical(type: AvroType, seen: Set<AvroType>, withLogical: boolean): unknown {
  const inner = (child: AvroType) => canonical(child, seen, withLogical);
  if ('name' in type && seen.has(type)) return type.name;
  seen.add(type);
  const logical = withLogical && 'logical' in type ? type.logical : undefined;
  switch (type.kind) {
    case 'record': {
      const fields = type.fields.map((field) => ({
        name: withLogical ? field.column : field.name,
        type: inner(field.type),
      }));
      return {
        name: type.name,
        type: 'record',
        fields,
        decimal: (withLogical && type.isDecimal) || undefined,
      };
    }
    case 'enum':
      return { name: type.name, type: 'enum', symbols: type.symbols };
    case 'fixed':
      return { name: type.name, type: 'fixed', size: type.size, logical };
    case 'array':
      return { type: 'array', items: inner(type.items) };
    case 'map':
      return { type: 'map', values: inner(type.values) };
    case 'union':
      return type.branches.map(inner);
    default:
      return logical ? { type: type.kind, logical } : type.kind;
  }
}

const POLYNOMIAL = 0xc15d213aa4d7a795n;
const CRC_TABLE = Array.from({ length: 256 }, (_, byte) => {
  let crc = BigInt(byte);
  for (let bit = 0; bit < 8; bit++) crc = (crc >> 1n) ^ (crc & 1n ? POLYNOMIAL : 0n);
  return crc;
});

/** CRC-64-AVRO in hex, low byte first as in a single-object header. */
export function crc64(text: string): string {
  let crc = POLYNOMIAL;
  for (const byte of Buffer.from(text)) crc = (crc >> 8n) ^ CRC_TABLE[Number(crc & 0xffn) ^ byte];
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(crc);
  return bytes.toString('hex');
}
