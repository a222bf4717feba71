/** The accidents that producers have, which sources can have them, and the sizes that a drill tries. */
import { hasColumn } from '../contract/contract.ts';
import type { SourceKind } from '../contract/pipeline.ts';
import type { Table } from '../contract/table.ts';
import {
  changeNumbers,
  type Damage,
  delayRows,
  dropRows,
  dropSegment,
  nullColumn,
  renameField,
  repeatRows,
  spellNumbers,
  stopFor,
  strayKeys,
} from './damage.ts';
import { isMeasure, namedColumns, type Survey, segmentColumns } from './survey.ts';

/** A share of the rows, a factor, standard deviations, or the table's windows. */
export type SizeUnit = 'share' | 'factor' | 'deviations' | 'windows';

export interface Ground {
  readonly table: Table;
  readonly survey: Survey;
  /** How many windows an accident lasts. */
  readonly windows: number;
  /** The columns that its rows have. A card may name others. */
  readonly available: readonly string[];
  /** Those that the user asked for, instead of the drill's own choice. */
  readonly columns: readonly string[] | undefined;
}

/** One accident in one place, from its smallest size to its largest. */
export interface Injection {
  readonly column?: string;
  readonly steps: readonly { readonly size: number; readonly damage: Damage }[];
}

export interface Accident {
  readonly unit: SizeUnit;
  /** Why a source cannot have it. */
  readonly ruledOut?: Partial<Record<SourceKind, string>>;
  readonly needsWindows?: true;
  /** A producer that counts its own rows would declare the wrong number too. */
  readonly changesCount?: true;
  /** Why there may be nowhere to inject it. */
  readonly needs?: string;
  plan(ground: Ground): Injection[];
}

const SHARES = [0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7];
const UP_TO_ALL = [...SHARES, 1];
/** With every row gone, it would be an outage. */
const UP_TO_MOST = [...SHARES, 0.9];
const FACTORS = [1.01, 1.02, 1.05, 1.1, 1.2, 1.5, 2, 3, 10, 100, 1000];
const DEVIATIONS = [0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 3, 5];
const OUTAGES = [0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 24, 48, 96];

function sized(sizes: readonly number[], damageOf: (size: number) => Damage, column?: string): Injection {
  return { column, steps: sizes.map((size) => ({ size, damage: damageOf(size) })) };
}

function inEach(
  columnsOf: (ground: Ground) => readonly string[],
  sizes: readonly number[],
  damageOf: (column: string, size: number, ground: Ground) => Damage,
): Accident['plan'] {
  return (ground) =>
    columnsOf(ground).map((column) => sized(sizes, (size) => damageOf(column, size, ground), column));
}

const named = ({ table, available, columns }: Ground): readonly string[] =>
  columns ?? namedColumns(table).filter((column) => available.length === 0 || hasColumn(available, column));

const measures = ({ table, survey, columns }: Ground): string[] =>
  columns
    ? columns.filter((column) => survey.get(column)?.isNumeric)
    : [...survey.keys()].filter((column) => isMeasure(table, column, survey));

/** Of a reference of several columns, the first. */
function referring({ table, columns }: Ground): string[] {
  const references = table.checks.filter(({ name, family }) => (family ?? name) === 'orphans');
  const firsts = references.flatMap(({ column: joined = '' }) =>
    namedColumns(table).filter((column) => joined === column || joined.startsWith(`${column},`)),
  );
  return [...new Set(firsts)].filter((column) => columns?.includes(column) ?? true);
}

function missingSegments({ table, survey, columns }: Ground): Injection[] {
  const declared = segmentColumns(table);
  const divides = (column: string): boolean =>
    declared.includes(column) || Boolean(survey.get(column)?.isCategory);
  return (columns ?? (declared.length > 0 ? declared : [...survey.keys()]))
    .filter(divides)
    .flatMap((column) => {
      const { counts, rows } = survey.get(column) ?? { counts: [], rows: 0 };
      const steps = [...counts]
        .sort(([, a], [, b]) => a - b)
        .map(([segment, count]) => ({ size: count / rows, damage: dropSegment(column, segment) }));
      return steps.length > 0 ? [{ column, steps }] : [];
    });
}

const NO_NUMBER = 'it has no column of numbers';
const NO_COLUMN = 'the contract names no column';

const CATALOGUE = {
  'late-rows': {
    unit: 'share',
    ruledOut: { database: 'a database is read consistently' },
    needsWindows: true,
    plan: () => [sized(UP_TO_MOST, delayRows)],
  },
  'missing-rows': { unit: 'share', changesCount: true, plan: () => [sized(UP_TO_MOST, dropRows)] },
  duplicates: {
    unit: 'share',
    ruledOut: { database: 'a database enforces its key' },
    changesCount: true,
    plan: () => [sized(UP_TO_ALL, repeatRows)],
  },
  'renamed-field': {
    unit: 'share',
    ruledOut: { log: 'a log has fixed field names' },
    needs: NO_COLUMN,
    plan: inEach(named, UP_TO_ALL, renameField),
  },
  'changed-unit': {
    unit: 'factor',
    needs: NO_NUMBER,
    plan: inEach(measures, FACTORS, (column, factor, { survey }) =>
      changeNumbers(column, factor, 0, survey.get(column)?.isWhole),
    ),
  },
  'missing-segment': {
    unit: 'share',
    changesCount: true,
    needs: 'it has no "by", and no column of categories',
    plan: missingSegments,
  },
  'numbers-as-text': {
    unit: 'share',
    ruledOut: { database: 'a database has declared types' },
    needs: NO_NUMBER,
    plan: inEach(measures, UP_TO_ALL, spellNumbers),
  },
  'nulled-column': { unit: 'share', needs: NO_COLUMN, plan: inEach(named, UP_TO_ALL, nullColumn) },
  shift: {
    unit: 'deviations',
    needs: NO_NUMBER,
    plan: inEach(measures, DEVIATIONS, (column, size, { survey }) =>
      changeNumbers(column, 1, size * (survey.get(column)?.spread ?? 1), survey.get(column)?.isWhole),
    ),
  },
  orphans: { unit: 'share', needs: 'it refers to no table', plan: inEach(referring, UP_TO_ALL, strayKeys) },
  outage: {
    unit: 'windows',
    needsWindows: true,
    changesCount: true,
    plan: ({ table, windows }) => [
      sized([...OUTAGES.filter((size) => size < windows), windows], (size) => stopFor(table.grid, size)),
    ],
  },
} satisfies Record<string, Accident>;

export type AccidentName = keyof typeof CATALOGUE;
export const ACCIDENTS: Readonly<Record<AccidentName, Accident>> = CATALOGUE;

/** Undefined if the table can have the accident. */
export function whyNot({ ruledOut, needsWindows }: Accident, table: Table): string | undefined {
  if (needsWindows && table.static) return 'it is static';
  return table.settings.source && ruledOut?.[table.settings.source];
}
