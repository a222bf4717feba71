/** Checks that a program adds to the library. */
import { SentinelError } from '../errors.ts';
import { SEVERITIES, type Severity } from '../events.ts';
import { type Cells, INVALID, isNumber, textAt, UNKNOWN } from '../expression/cells.ts';
import { BLOCK_ROWS, NULL, type RowBlock } from '../rows.ts';
import type { Arguments } from './arguments.ts';
import { KEYWORDS } from './build.ts';
import { callName, type Site, type Test } from './kind.ts';
import { ASSERTIONS } from './library.ts';
import { judgeValue, NO_VALUES, precise, unjudged } from './limits.ts';
import { rowTest } from './tally.ts';

/** A time is given in epoch milliseconds. */
export type ColumnType = 'number' | 'text' | 'time';
type ValuesOf<Types extends readonly ColumnType[]> = {
  -readonly [At in keyof Types]: Types[At] extends 'text' ? string : number;
};

interface Named<Types extends readonly ColumnType[]> {
  /** As verdicts name it, such as acme.luhn. */
  readonly name: string;
  /** As contracts call it, such as LUHN. */
  readonly call: string;
  /** What each column that the call names is read as. Rows in which one is null are skipped. */
  readonly columns: Types;
  /** Default S1. */
  readonly severity?: Severity;
}

/** A row fails if `test` gives false or throws, or a value is not of its type. */
export interface RowCheck<Types extends readonly ColumnType[]> extends Named<Types> {
  test(...values: ValuesOf<Types>): boolean;
}

/** One figure for a window, which the call puts bounds on. It must not depend on the order of rows or merges. */
export interface WindowCheck<Types extends readonly ColumnType[], Summary> extends Named<Types> {
  start(): Summary;
  add(summary: Summary, ...values: ValuesOf<Types>): Summary;
  merge(summary: Summary, other: Summary): Summary;
  measure(summary: Summary): number;
}

const READINGS = { number: 'value', text: 'text', time: 'time' } as const;

/** Call it before a contract that uses the check is read. */
export function registerCheck<const Types extends readonly ColumnType[], Summary = never>(
  check: RowCheck<Types> | WindowCheck<Types, Summary>,
): void {
  const { name, call, columns, severity = 'S1' } = check;
  const problem = problemOf(check);
  if (problem) throw new SentinelError('usage', `Cannot register the check ${name}: ${problem}.`);
  const listed = columns.map((_, at) => `"column${at + 1}"`).join(', ');
  ASSERTIONS.push({
    name,
    written: `${call}(${listed}${'test' in check ? '' : ', <=1'})`,
    severity,
    holds: 'A registered check.',
    create(args, site) {
      const names = columns.map(() => args.column());
      const row = new RowValues(site, names, columns);
      return 'test' in check ? eachRow(check, row, args) : eachWindow(check, row, args);
    },
  });
}

function problemOf(check: Named<readonly ColumnType[]>): string | undefined {
  const { name, call, columns, severity = 'S1' } = check;
  if (!/^[\w-]+(\.[\w-]+)+$/.test(name)) return 'give it a dotted name, such as acme.luhn';
  if (!/^[A-Z][A-Z\d_]*$/.test(call)) return 'give it a call in capitals, such as LUHN';
  if (KEYWORDS.includes(call) || ASSERTIONS.some((kind) => kind.name === name || callName(kind) === call))
    return `${name} or ${call} is taken. Choose another`;
  if (!columns?.length || !columns.every((type) => Object.hasOwn(READINGS, type)))
    return 'list its columns, each as number, text or time';
  if (!SEVERITIES.includes(severity)) return `its severity must be one of ${SEVERITIES.join(', ')}`;
  const isWhole = 'test' in check || ['start', 'add', 'merge', 'measure'].every((part) => part in check);
  return isWhole ? undefined : 'give it either test, or start, add, merge and measure';
}

class RowValues {
  readonly column: string;
  readonly values: (number | string)[] = [];
  private readonly vectors: readonly number[];

  constructor(
    site: Site,
    names: readonly string[],
    private readonly types: readonly ColumnType[],
  ) {
    this.column = names.join(',');
    this.vectors = names.map((name, at) => site.read(name, READINGS[types[at]]));
  }

  /** Fills `values`, or returns why it cannot. */
  load(block: RowBlock, row: number): typeof UNKNOWN | typeof INVALID | undefined {
    let fault: typeof INVALID | undefined;
    for (let at = 0; at < this.vectors.length; at++) {
      const cells: Cells = block.vectors[this.vectors[at]];
      if (cells.kinds[row] === NULL) return UNKNOWN;
      if (this.types[at] === 'text') this.values[at] = textAt(cells, row);
      else if (isNumber(cells.kinds[row]) && !Number.isNaN(cells.numbers[row]))
        this.values[at] = cells.numbers[row];
      else fault = INVALID;
    }
    return fault;
  }
}

function eachRow<Types extends readonly ColumnType[]>(
  check: RowCheck<Types>,
  row: RowValues,
  args: Arguments,
): Test {
  const out = new Uint8Array(BLOCK_ROWS);
  const passes = (): number => {
    try {
      return +!!check.test(...(row.values as ValuesOf<Types>));
    } catch {
      return INVALID;
    }
  };
  return rowTest(
    row.column,
    ({ block, rows, from, to }) => {
      for (let at = from; at < to; at++) out[rows[at]] = row.load(block, rows[at]) ?? passes();
      return out;
    },
    args.allowance(),
    `rows fail ${check.call}`,
  );
}

function eachWindow<Types extends readonly ColumnType[], Summary>(
  check: WindowCheck<Types, Summary>,
  row: RowValues,
  args: Arguments,
): Test<{ count: number; own: Summary }> {
  const bounds = args.requiredBounds();
  return {
    column: row.column,
    summary: {
      create: () => ({ count: 0, own: check.start() }),
      add(summary, { block, rows, from, to }) {
        for (let at = from; at < to; at++) {
          if (row.load(block, rows[at]) !== undefined) continue;
          summary.own = check.add(summary.own, ...(row.values as ValuesOf<Types>));
          summary.count++;
        }
      },
      merge(into, other) {
        into.own = check.merge(into.own, other.own);
        into.count += other.count;
      },
    },
    judge(_, { count, own }) {
      if (count === 0) return unjudged(NO_VALUES);
      const value = check.measure(own);
      return judgeValue(bounds, value, count, `${check.call} is ${precise(value)}`);
    },
  };
}
