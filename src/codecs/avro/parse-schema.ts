/**
 * Avro JSON to the model. avsc is not used here: it drops logical types, and refuses names and defaults
 * that real writers emit and that have no bearing on the bytes.
 */
import { SentinelError } from '../../core/errors.ts';
import { connectLogical, isVariableDecimal } from './connect.ts';
import {
  type AvroType,
  COLUMN_PROPERTY,
  isJsonObject,
  LIMITS,
  type Logical,
  type NamedType,
  PRIMITIVES,
  type RecordType,
  takesNoBytes,
  UNITS_PER_MS,
} from './model.ts';

type JsonPath = readonly (string | number)[];
type Attributes = Readonly<Record<string, unknown>>;

export class InvalidSchema extends SentinelError {
  constructor(
    readonly path: JsonPath,
    readonly problem: string,
  ) {
    super('schema', `The Avro schema is invalid at /${path.slice(0, 12).join('/')}: ${problem}.`);
  }
}

/** `references` define names that the schema uses; each may use those before it. */
export function parseSchema(json: unknown, references: readonly unknown[] = []): AvroType {
  const parser = new Parser();
  for (const reference of references) parser.type(reference, '', [], 0);
  return parser.type(json, '', [], 0);
}

class Parser {
  private readonly names = new Map<string, NamedType>();
  private types = 0;

  type(json: unknown, namespace: string, path: JsonPath, depth: number): AvroType {
    if (++this.types > LIMITS.schemaTypes) {
      throw new InvalidSchema(path, `it has more than ${LIMITS.schemaTypes} types, the limit`);
    }
    if (depth > LIMITS.schemaDepth) {
      throw new InvalidSchema(path, `it nests deeper than ${LIMITS.schemaDepth} types, the limit`);
    }
    if (typeof json === 'string') return this.byName(json, {}, namespace, path);
    const inner = (child: unknown, step: string | number) =>
      this.type(child, namespace, [...path, step], depth + 1);
    if (Array.isArray(json)) {
      const branches = json.map(inner);
      const nested = branches.findIndex(({ kind }) => kind === 'union');
      if (nested >= 0) throw new InvalidSchema([...path, nested], 'a union may not hold a union directly');
      return { kind: 'union', branches };
    }
    if (!isJsonObject(json)) throw new InvalidSchema(path, 'expected a type name, an object or a union');
    switch (json.type) {
      case 'record':
      case 'error':
        return this.record(json, namespace, path, depth);
      case 'array':
        return { kind: 'array', items: inner(json.items, 'items') };
      case 'map':
        return { kind: 'map', values: inner(json.values, 'values') };
      case 'enum': {
        const { symbols } = json;
        if (!isTextList(symbols)) throw new InvalidSchema(path, 'an enum needs "symbols", a list of names');
        return this.define({ kind: 'enum', name: fullName(json, namespace, path), symbols }, path);
      }
      case 'fixed': {
        const { size } = json;
        if (!isCount(size, 2 ** 31 - 1)) throw new InvalidSchema(path, 'a fixed needs a whole "size"');
        const name = fullName(json, namespace, path);
        return this.define({ kind: 'fixed', name, size, logical: logicalOf('fixed', json) }, path);
      }
      default:
        if (typeof json.type !== 'string') return inner(json.type, 'type');
        return this.byName(json.type, json, namespace, [...path, 'type']);
    }
  }

  private byName(name: string, attributes: Attributes, namespace: string, path: JsonPath): AvroType {
    const kind = PRIMITIVES.find((primitive) => primitive === name);
    if (kind) return { kind, logical: logicalOf(kind, attributes) ?? connectLogical(kind, attributes) };
    const type = this.names.get(qualify(name, namespace)) ?? this.names.get(name);
    if (type) return type;
    throw new InvalidSchema(path, `${quote(name)} is neither a primitive type nor a name defined earlier`);
  }

  private record(json: Attributes, outerNamespace: string, path: JsonPath, depth: number): RecordType {
    const name = fullName(json, outerNamespace, path);
    const namespace = name.slice(0, Math.max(name.lastIndexOf('.'), 0));
    const record: RecordType = { kind: 'record', name, aliases: aliasesOf(json), fields: [], empty: false };
    this.define(record, path);
    if (!Array.isArray(json.fields)) throw new InvalidSchema(path, 'a record needs a list of "fields"');
    const taken = new Set<string>();
    for (const [index, field] of json.fields.entries()) {
      const at = [...path, 'fields', index];
      if (!isJsonObject(field) || typeof field.name !== 'string' || field.type === undefined) {
        throw new InvalidSchema(at, 'a field needs a "name" and a "type"');
      }
      if (taken.has(field.name)) throw new InvalidSchema(at, `field ${quote(field.name)} is listed twice`);
      taken.add(field.name);
      const type = this.type(field.type, namespace, [...at, 'type'], depth + 1);
      const column = typeof field[COLUMN_PROPERTY] === 'string' ? field[COLUMN_PROPERTY] : field.name;
      record.fields.push({
        name: field.name,
        column,
        type,
        aliases: aliasesOf(field),
        default: field.default,
        unit: unitOf(field),
      });
    }
    record.empty = record.fields.every(({ type }) => takesNoBytes(type));
    if (isVariableDecimal(record, json)) record.isDecimal = true;
    return record;
  }

  private define(type: NamedType, path: JsonPath): NamedType {
    if (this.names.has(type.name)) throw new InvalidSchema(path, `${quote(type.name)} is defined twice`);
    this.names.set(type.name, type);
    return type;
  }
}

/** The specification says to ignore a logical type that is unknown or does not suit its base type. */
function logicalOf(kind: string, { logicalType, scale = 0, size }: Attributes): Logical | undefined {
  if (typeof logicalType !== 'string') return undefined;
  switch (`${logicalType} ${kind}`) {
    case 'decimal bytes':
    case 'decimal fixed':
      return isCount(scale, LIMITS.decimalScale) ? { name: 'decimal', scale } : undefined;
    case 'uuid fixed':
      return size === 16 ? { name: 'uuid' } : undefined;
    case 'date int':
      return { name: 'date' };
    case 'time-millis int':
      return { name: 'time-of-day', unitsPerMs: UNITS_PER_MS.millis };
    case 'time-micros long':
      return { name: 'time-of-day', unitsPerMs: UNITS_PER_MS.micros };
  }
  for (const [unit, unitsPerMs] of Object.entries(kind === 'long' ? UNITS_PER_MS : {})) {
    const local = logicalType === `local-timestamp-${unit}`;
    if (local || logicalType === `timestamp-${unit}`) return { name: 'timestamp', unitsPerMs, local };
  }
  return undefined;
}

function fullName({ name, namespace }: Attributes, outerNamespace: string, path: JsonPath): string {
  if (typeof name !== 'string' || name === '') throw new InvalidSchema(path, 'this type needs a "name"');
  return qualify(name, typeof namespace === 'string' ? namespace : outerNamespace);
}

function qualify(name: string, namespace: string): string {
  if (name.startsWith('.')) return name.slice(1);
  return name.includes('.') || namespace === '' ? name : `${namespace}.${name}`;
}

/** Writers put the property on the field, or on its type. */
function unitOf(field: Attributes): string | undefined {
  return [field, ...[field.type].flat().filter(isJsonObject)]
    .flatMap(({ unit, units }) => [unit, units])
    .find((each) => typeof each === 'string');
}

function aliasesOf({ aliases }: Attributes): readonly string[] {
  return isTextList(aliases) ? aliases : [];
}

function isTextList(json: unknown): json is string[] {
  return Array.isArray(json) && json.every((item) => typeof item === 'string');
}

function isCount(json: unknown, max: number): json is number {
  return typeof json === 'number' && Number.isInteger(json) && json >= 0 && json <= max;
}

/** A name from a schema, fit for a one-line message. */
export function quote(name: string): string {
  return JSON.stringify(name.length > 80 ? `${name.slice(0, 80)}...` : name);
}
