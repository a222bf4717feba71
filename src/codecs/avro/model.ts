/** A parsed Avro schema. Named types are shared, so a recursive schema is a cyclic graph. */

export const LIMITS = {
  schemaBytes: 4 * 1024 * 1024,
  /** Types written out in one schema and its references. */
  schemaTypes: 50_000,
  schemaDepth: 200,
  /** Records, arrays and maps inside one another in a value. */
  valueDepth: 500,
  /** Items that take no bytes, in one array. The record's size bounds all other counts. */
  emptyItems: 10_000_000,
  /** A longer decimal is walked, but read as plain bytes. */
  decimalBytes: 1024,
  decimalScale: 2000,
} as const;

export const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'] as const;

export const UNITS_PER_MS = { millis: 1, micros: 1e3, nanos: 1e6 } as const;

/** Only the logical types that change how a value is read. */
export type Logical =
  | { readonly name: 'decimal'; readonly scale: number }
  | { readonly name: 'timestamp'; readonly unitsPerMs: number; readonly local: boolean }
  | { readonly name: 'time-of-day'; readonly unitsPerMs: number }
  | { readonly name: 'date' | 'uuid' };

export interface PrimitiveType {
  readonly kind: (typeof PRIMITIVES)[number];
  readonly logical?: Logical;
}

export interface FixedType {
  readonly kind: 'fixed';
  readonly name: string;
  readonly size: number;
  readonly logical?: Logical;
}

export interface EnumType {
  readonly kind: 'enum';
  readonly name: string;
  readonly symbols: readonly string[];
}

/** A field property that holds a column's name where that is no legal Avro name, such as "Order ID". */
export const COLUMN_PROPERTY = 'sentinel.column';

export interface Field {
  readonly name: string;
  /** What a contract calls it: its `COLUMN_PROPERTY`, or else its name. */
  readonly column: string;
  readonly type: AvroType;
  readonly aliases: readonly string[];
  /** As JSON; undefined when there is none. */
  readonly default: unknown;
  /** Its `unit` or `units` property. */
  readonly unit?: string;
}

export interface RecordType {
  readonly kind: 'record';
  readonly name: string;
  readonly aliases: readonly string[];
  readonly fields: Field[];
  /** Debezium's decimal with a scale of its own in each value: the fields `scale` and `value`. */
  isDecimal?: boolean;
  /** Its values take no bytes. */
  empty: boolean;
}

export interface ArrayType {
  readonly kind: 'array';
  readonly items: AvroType;
}

export interface MapType {
  readonly kind: 'map';
  readonly values: AvroType;
}

export interface UnionType {
  readonly kind: 'union';
  readonly branches: readonly AvroType[];
}

export type NamedType = FixedType | EnumType | RecordType;
export type AvroType = PrimitiveType | NamedType | ArrayType | MapType | UnionType;

export function branchesOf(type: AvroType): readonly AvroType[] {
  return type.kind === 'union' ? type.branches : [type];
}

export function takesNoBytes(type: AvroType): boolean {
  if (type.kind === 'record') return type.empty;
  return type.kind === 'null' || (type.kind === 'fixed' && type.size === 0);
}

export function isJsonObject(json: unknown): json is Readonly<Record<string, unknown>> {
  return typeof json === 'object' && json !== null && !Array.isArray(json);
}
