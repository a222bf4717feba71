/** Fields that appear, vanish, are renamed or change type. Each change is reported once, and never escalates. */
import { z } from 'zod';
import { type Change, createKnownFields, followFields, type KnownFields } from '../baselines/known-fields.ts';
import { MAX_FIELDS, type WindowShapes, windowFields } from '../summaries/fields.ts';
import { type Check, checkKind, type Finding, type TableSetup } from './check.ts';
import { watchingKey } from './null-key.ts';
import { amount, counted } from './wording.ts';

const FIELD_NAME = /^[\p{L}_$]+\d{0,2}$/u;
const LISTED_CHANGES = 5;

export const schema = checkKind({
  options: z
    .boolean()
    .default(true)
    .describe(
      'The `schema` check: fields that appear, vanish, are renamed or change type, and a key column that is wholly null. False turns it off.',
    ),
  create(on, table) {
    if (!on) return [];
    /** Losing a column that the contract names blinds a check, so that is what pages. */
    const blinds = ({ kind, path, sighting }: Change): boolean =>
      (kind === 'vanished' || kind === 'renamed') && table.names(path) && !sighting.shape.aliases?.has(path);
    const check: Check<WindowShapes, KnownFields> = {
      name: 'schema',
      identity: '',
      summary: windowFields(() => table.vectorsOf('value')),
      createState: createKnownFields,
      judge(known, shapes) {
        const { all, fields } = shapes.open();
        if (!all) return unjudged('no rows in this window');
        if (fields.size > MAX_FIELDS)
          return unjudged(`over ${amount(MAX_FIELDS)} fields; set schemaChanges: false`);
        const before = known.rows > 0 ? known.version : all.shape.version;
        const changes = followFields(known, { all, fields }).sort((a, b) => +blinds(b) - +blinds(a));
        known.version = (changes[0]?.sighting ?? all).shape.version;

        const { conversions } = shapes;
        // A page is about the columns that the contract names. Other names may be keys made of data.
        const listed = changes.some(blinds)
          ? changes.filter((each) => blinds(each) || isDeclared(each))
          : changes;
        const parts = listed
          .slice(0, LISTED_CHANGES)
          .map((change) => describe(withoutData(change, table), before));
        if (changes.length > parts.length) parts.push(`${amount(changes.length - parts.length)} more`);
        if (changes.length === 0) parts.push(`${counted(fields.size, 'field')}, no change`);
        if (conversions > 0) parts.push(`${counted(conversions, 'number')} arrived as text`);
        const first = changes[0]?.sighting;
        const detail = {
          ...(first && { partition: first.partition, offset: first.offset }),
          ...(conversions > 0 && { conversions }),
        };
        return {
          count: changes.reduce((most, { sighting }) => Math.max(most, sighting.rows), 0),
          value: changes.length,
          reference: 0,
          outcome: changes.some(blinds) ? 'critical' : first ? 'warn' : 'ok',
          reason: parts.join('; '),
          ...((first || conversions > 0) && { detail }),
        };
      },
    };
    return [watchingKey(check, table)];
  },
});

function unjudged(reason: string): Finding {
  return { count: 0, value: null, reference: 0, outcome: 'unknown', reason };
}

function isDeclared({ sighting }: Change): boolean {
  return sighting.shape.version !== null;
}

/** Without a schema, the keys of a nested object may be values, such as addresses or account numbers. */
function withoutData(change: Change, table: TableSetup): Change {
  const shown = (path: string): string => {
    const [top, ...below] = path.split('.');
    const isSafe =
      table.names(path) || table.showValues.has(top) || below.every((key) => FIELD_NAME.test(key));
    return isSafe || isDeclared(change) ? path : `${top}.*`;
  };
  const { path, kind, to } = change;
  return { ...change, path: shown(path), to: kind === 'renamed' && to ? shown(to) : to };
}

function describe({ kind, path, was, to, sighting }: Change, before: string | null): string {
  const what = {
    appeared: `appeared${to ? ` as ${to}` : ''}`,
    vanished: 'vanished',
    renamed: `was renamed to ${to}`,
    retyped: `changed from ${was} to ${to}`,
  }[kind];
  const { rows, partition, offset, shape } = sighting;
  const versions =
    shape.version === null
      ? ''
      : `${before === null || before === shape.version ? '' : `${before} to `}${shape.version}, `;
  return `${path} ${what} (${versions}${counted(rows, 'row')}, first at partition ${partition} offset ${offset})`;
}
