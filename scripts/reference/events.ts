/** Tables of the events' fields, from their Avro schemas. */
import { loadSchemaFile } from '../../src/codecs/avro/schema-file.ts';
import { EVENT_TOPICS } from '../../src/runtime/event-format.ts';
import { code, table } from './markdown.ts';

interface Documented {
  readonly name: string;
  readonly doc: string;
}

interface RecordSchema extends Documented {
  readonly fields: (Documented & { type: unknown })[];
}

export function eventReference(schemaFolder: string): string {
  const records = new Map<string, RecordSchema>();
  const typeOf = (type: unknown): string => {
    if (typeof type === 'string') return type;
    if (Array.isArray(type)) return type.map(typeOf).toReversed().join(' or ');
    const { symbols, items, values } = type as { symbols?: string[]; items?: unknown; values?: unknown };
    if (symbols) return symbols.map(code).join(', ');
    if (items || values) return `${items ? 'list' : 'map'} of ${typeOf(items ?? values)}`;
    const record = type as RecordSchema;
    records.set(record.name, record);
    return record.name;
  };
  for (const kind of Object.keys(EVENT_TOPICS)) typeOf(loadSchemaFile(`${schemaFolder}/${kind}.avsc`));

  const sections: string[] = [];
  // Nested records join the map as they are met, and so come after the events.
  for (const { name, doc, fields } of records.values()) {
    const rows = fields.map((field) => {
      const type = typeOf(field.type);
      return [
        code(field.name),
        'default' in field ? type.replace(' or null', ', optional') : type,
        field.doc,
      ];
    });
    sections.push(`### ${name}\n\n${doc}\n\n${table(['Field', 'Type', 'Meaning'], rows)}`);
  }
  return sections.join('\n\n');
}
