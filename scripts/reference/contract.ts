/** The contract's JSON Schema, and tables of its keys. */
import { z } from 'zod';
import { CHECK_KINDS } from '../../src/core/checks/registry.ts';
import { contractSchema } from '../../src/core/contract/schema.ts';
import { code, table } from './markdown.ts';

type Schema = z.core.JSONSchema.JSONSchema;

export function contractJsonSchema(): Schema {
  const schema = z.toJSONSchema(contractSchema, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      // zod leaves out the default of a value that is transformed. Ours are written the same either way.
      if (zodSchema instanceof z.ZodDefault) jsonSchema.default = zodSchema.def.defaultValue;
    },
  });
  return { title: 'A Stream Sentinel contract', ...schema };
}

export function contractReference(): string {
  const top = contractJsonSchema();
  const ofTable = keysOf(keysOf(top).tables.additionalProperties);
  const topKeys = Object.keys(keysOf(top));
  const inherited = topKeys.filter((key) => key in ofTable);
  const own = Object.keys(ofTable).filter((key) => !inherited.includes(key) && !(key in CHECK_KINDS));
  const section = (title: string, parent: Schema, keys: string[]) =>
    `## ${title}\n\n${table(
      ['Key', 'Value', 'Default', 'Meaning'],
      keys.flatMap((key) => rowsOf(parent, key, key)),
    )}`;
  const aTable = { properties: ofTable };
  return [
    section(
      'At the top',
      top,
      topKeys.filter((key) => !inherited.includes(key)),
    ),
    section('At the top, or under a table to override it', top, inherited),
    section('Under a table', aTable, own),
    ...Object.keys(CHECK_KINDS).map((key) => section(`Under a table: ${code(key)}`, aTable, [key])),
  ].join('\n\n');
}

function keysOf(schema: unknown): Record<string, Schema> {
  const { properties, anyOf = [] } = schema as Schema;
  return Object.assign({}, properties, ...anyOf.map(keysOf));
}

/** Throws for a key that lacks a description or a default, so that none goes undocumented. */
function rowsOf(parent: Schema, key: string, path: string): string[][] {
  const schema = keysOf(parent)[key];
  const [meaning, worded] = (schema.description ?? '').split(/ ?\bDefault:? /);
  const given = schema.default === undefined ? worded?.replace(/\.$/, '') : defaultOf(schema.default);
  const fallback = parent.required?.includes(key) ? 'required' : given;
  if (!meaning || !fallback) {
    throw new Error(`The contract key ${path} needs .describe('What it means. Default: what applies.').`);
  }
  const row = [code(path), formsOf(schema).join(', or '), fallback, meaning];
  return path === 'tables' || path === 'card' ? [row] : [row, ...rowsBelow(schema, path)];
}

function defaultOf(value: unknown): string {
  if (typeof value !== 'object') return String(value);
  return Array.isArray(value) ? 'none' : 'see its keys';
}

function rowsBelow(schema: Schema, path: string): string[][] {
  const { anyOf = [], items, additionalProperties: each } = schema;
  return [
    ...anyOf.flatMap((form) => rowsBelow(form, path)),
    ...Object.keys(schema.properties ?? {}).flatMap((key) => rowsOf(schema, key, `${path}.${key}`)),
    ...(items ? rowsBelow(items as Schema, `${path}[]`) : []),
    ...(typeof each === 'object'
      ? rowsBelow(each, `${path}.${/^(lineage\.|cards)/.test(path) ? 'NAME' : 'COLUMN'}`)
      : []),
  ];
}

const TYPE_WORDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: '`true` or `false`',
  array: 'a list',
  object: 'a mapping',
  null: 'nothing',
};

function formsOf(schema: Schema): string[] {
  if (schema.title) return [schema.title];
  if (schema.anyOf) return [...new Set(schema.anyOf.flatMap(formsOf))];
  const values = schema.enum ?? ('const' in schema ? [schema.const] : undefined);
  return [values?.map((value) => code(String(value))).join(', ') ?? TYPE_WORDS[String(schema.type)]];
}
