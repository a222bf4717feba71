import avsc from 'avsc';
import { SentinelError } from '../../core/errors.ts';
import { isJsonObject } from './model.ts';

const scratch = Buffer.alloc(8);

function narrow(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** avsc's own long throws from 2^53 - 1 up, and flips the sign of values below -2^52. */
const exactLong = avsc.types.LongType.__with({
  fromBuffer: (bytes: Buffer) => narrow(bytes.readBigInt64LE()),
  toBuffer: (value: number | bigint) => {
    if (typeof value === 'bigint') scratch.writeBigInt64LE(value);
    else scratch.writeInt32LE(Math.floor(value / 2 ** 32), scratch.writeInt32LE(value | 0));
    return scratch;
  },
  fromJSON: (json: number | string) => narrow(BigInt(json)),
  toJSON: (value: number | bigint) => (typeof value === 'bigint' ? String(value) : value),
  isValid: (value: unknown) =>
    typeof value === 'bigint' ? BigInt.asIntN(64, value) === value : Number.isSafeInteger(value),
  compare: (a: number | bigint, b: number | bigint) => (a < b ? -1 : Number(a > b)),
});

/**
 * An avsc type whose longs are exact: it takes safe integers or bigints, and gives a bigint only where a
 * number would round. Logical types are not applied, so values are those of the base type.
 */
export function createAvroType(schema: unknown, options: { wrapUnions?: boolean } = {}): avsc.Type {
  try {
    return avsc.Type.forSchema(schema as avsc.Schema, {
      wrapUnions: options.wrapUnions ?? 'auto',
      typeHook: (json: unknown) =>
        (isJsonObject(json) ? json.type : json) === 'long' ? exactLong : undefined,
    });
  } catch (cause) {
    const { message } = cause as Error;
    // Real schemas often have a default that avsc refuses. A whole row needs none.
    const bare = message.startsWith('incompatible field default') && JSON.stringify(schema, withoutDefaults);
    if (bare) return createAvroType(JSON.parse(bare), options);
    throw new SentinelError('schema', `Cannot write with this Avro schema: ${message}.`, { cause });
  }
}

function withoutDefaults(key: string, value: unknown): unknown {
  return key === 'default' ? undefined : value;
}
