/** The fields that a table's rows have had, and what a window changes about them. */
import {
  type FieldSightings,
  MAX_FIELDS,
  type Sighting,
  together,
  type WindowFields,
} from '../summaries/fields.ts';

/** After this many rows, one row without a field is news, even where rows may omit fields. */
const SURE_ROWS = 1000;
/** With a shorter history, it takes this many rows before and after. */
const SOME_ROWS = { before: 10, after: 5 };

interface KnownField {
  readonly path: string;
  readonly types: string[];
  /** How many rows running have had it. */
  streak: number;
}

export interface KnownFields {
  fields: KnownField[];
  /** Counted no further than matters. */
  rows: number;
  version: string | null;
}

export interface Change {
  readonly kind: 'appeared' | 'vanished' | 'renamed' | 'retyped';
  readonly path: string;
  /** The new name, or the new type. */
  readonly to?: string;
  /** The types that it had. */
  readonly was?: string;
  readonly sighting: Sighting;
}

export function createKnownFields(): KnownFields {
  return { fields: [], rows: 0, version: null };
}

/** Each change is reported once: `known` takes it in. */
export function followFields(known: KnownFields, window: WindowFields & { all: Sighting }): Change[] {
  const { all } = window;
  const declared = all.shape.version !== null;
  if (known.rows === 0) {
    known.fields = [...all.shape.fields].map(([path, type]) => ({
      path,
      types: type ? [type] : [],
      streak: 0,
    }));
    known.version = all.shape.version;
  }
  /** Whether a difference in these rows, after a run of rows without it, is more than an optional field. */
  const isNews = (run: number, { rows }: Sighting): boolean =>
    run >= SURE_ROWS ||
    (run === known.rows && (declared || (run >= SOME_ROWS.before && rows >= SOME_ROWS.after)));

  const changes: Change[] = [];
  for (const field of known.fields) {
    const { path, types, streak } = field;
    const seen = window.fields.get(path);
    const absent = seen ? seen.absent : all;
    if (absent && isNews(streak, absent))
      changes.push({ kind: 'vanished', path, was: types.join('|'), sighting: absent });
    field.streak = absent ? 0 : Math.min(streak + all.rows, SURE_ROWS);
    for (const [type, sighting] of typesOf(seen)) {
      if (types.includes(type)) continue;
      if (types.length > 0) changes.push({ kind: 'retyped', path, was: types.join('|'), to: type, sighting });
      types.push(type);
    }
  }

  const paths = new Set(known.fields.map(({ path }) => path));
  for (const [path, seen] of [...window.fields]
    .filter(([each]) => !paths.has(each))
    .sort(([a], [b]) => (a < b ? -1 : 1))) {
    if (known.fields.length >= MAX_FIELDS) break;
    const types = typesOf(seen).map(([type]) => type);
    const sighting = [...seen.types.values()].reduce<Sighting | undefined>(together, undefined) ?? all;
    if (isNews(known.rows, sighting)) changes.push({ kind: 'appeared', path, to: types.join('|'), sighting });
    known.fields.push({ path, types, streak: seen.absent ? 0 : Math.min(all.rows, SURE_ROWS) });
  }
  known.rows = Math.min(known.rows + all.rows, SURE_ROWS);
  return withRenames(changes);
}

/** The commonest first, so that in a table's first window it is the others that differ. */
function typesOf(field: FieldSightings | undefined): [string, Sighting][] {
  return [...(field?.types ?? [])]
    .filter(([type]) => type !== '')
    .sort(([a, x], [b, y]) => y.rows - x.rows || (a < b ? -1 : 1));
}

/** A field was renamed if, in the very row where it went, just one of its type came. */
function withRenames(changes: readonly Change[]): Change[] {
  const pairs = (gone: Change, come: Change): boolean =>
    gone.kind === 'vanished' &&
    come.kind === 'appeared' &&
    gone.was === come.to &&
    gone.sighting.partition === come.sighting.partition &&
    gone.sighting.offset === come.sighting.offset;
  const renamed = new Map<Change, Change>();
  for (const gone of changes) {
    const [come, other] = changes.filter((change) => pairs(gone, change));
    if (come && !other && changes.every((each) => each === gone || !pairs(each, come)))
      renamed.set(gone, come);
  }
  const replaced = new Set(renamed.values());
  return changes
    .filter((change) => !replaced.has(change))
    .map((change) =>
      renamed.has(change) ? { ...change, kind: 'renamed', to: renamed.get(change)?.path } : change,
    );
}
