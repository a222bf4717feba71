/** Values that are absent, masked or filled in. */
import { decodedRows } from '../../checks/check.ts';
import {
  type Condition,
  FALSE,
  flagOf,
  isNumber,
  mapText,
  TRUE,
  testText,
  truthOf,
  UNKNOWN,
} from '../../expression/cells.ts';
import { connective, isNull } from '../../expression/operators.ts';
import { NULL } from '../../rows.ts';
import type { SummaryKind } from '../../summaries/summary.ts';
import { nullCount, type Total } from '../../summaries/totals.ts';
import { type AssertionKind, rowsOf, type Site, type Test } from '../kind.ts';
import { type Allowance, judgeShare } from '../limits.ts';
import { rowTest } from '../tally.ts';

export const notNull: AssertionKind = {
  name: 'missing.not_null',
  written: 'NOT_NULL("id")',
  severity: 'S2',
  holds:
    'The column is never null, absent, NaN or an empty CSV cell. Several may be listed, and each gets a result.',
  example: { passing: rowsOf({ id: [1, 2] }), failing: rowsOf({ id: [1, null] }) },
  create(args, site) {
    const allowance = args.allowance();
    return (args.columns('fields') ?? args.missing('a column')).map((column) =>
      nullTest(site, column, allowance),
    );
  },
};

function nullTest(site: Site, column: string, allowance: Allowance): Test<Total> {
  return {
    column,
    summary: nullCount(site.read(column, 'presence')),
    judge: (_, { total }, { counts }) => judgeShare(allowance, total, decodedRows(counts), 'rows are null'),
  };
}

/** `total` counts the nulls. */
interface Gaps extends Total {
  placeholders: number;
  masked: number;
  /** Values that no mask would hold. */
  others: number;
}

const MASK_NAME = /^m$|(^|[_.])mask($|_)/i;
/** What a value that is not null counts as. The first two are those of `flagOf`. */
const [CLEAR, MASKED, OTHER, PLACEHOLDER] = [0, 1, 2, 3];

export const coverage: AssertionKind = {
  name: 'missing.coverage',
  written: 'COVERAGE("m", <=0.05)',
  severity: 'S1',
  holds: 'Few rows are missing: null, a listed placeholder or, in a mask, 1 or true.',
  options: {
    mask: 'Whether the column is a mask. By default it is if it is called `m` or `mask` (also as in `x_mask`), or has held only 0, 1, true and false so far',
    placeholders: 'Values that stand for a missing one, such as `["", "N/A", -999]`',
  },
  example: { passing: rowsOf({ m: [0, 0, 0] }), failing: rowsOf({ m: [0, 1, null] }) },
  create(args, site) {
    const column = args.column();
    const allowance = args.allowance();
    const mask = args.flag('mask') ?? (MASK_NAME.test(column) || undefined);
    const listed = args.named('placeholders');
    if (mask === false && !listed) return nullTest(site, column, allowance);
    const test: Test<Gaps, { isData: boolean } | null> = {
      column,
      summary: gaps(site, column, listed ? args.literals(listed) : []),
      identity: String(mask),
      createState: () => (mask === undefined ? { isData: false } : null),
      judge(state, { total, placeholders, masked, others }, { counts }) {
        if (state && others > 0) state.isData = true;
        const isMask = mask ?? !state?.isData;
        const what = `rows are ${isMask ? 'masked or ' : ''}missing`;
        const finding = judgeShare(
          allowance,
          total + placeholders + (isMask ? masked : 0),
          decodedRows(counts),
          what,
        );
        return { ...finding, detail: { nulls: total, placeholders, masked: isMask ? masked : 0 } };
      },
    };
    return test;
  },
};

function gaps(site: Site, column: string, placeholders: readonly (string | number)[]): SummaryKind<Gaps> {
  const nulls = nullCount(site.read(column, 'presence'));
  const values = site.cells(column, placeholders.length > 0 ? 'value' : 'flag');
  const texts = new Set(placeholders.map(String));
  const numbers = placeholders
    .filter((each) => String(each).trim() !== '')
    .map(Number)
    .filter((each) => !Number.isNaN(each));
  const classes = mapText(values, (text) =>
    texts.has(text) ? PLACEHOLDER : flagOf(text) >= 0 ? flagOf(text) : OTHER,
  );
  const counts = new Int32Array(4);
  return {
    create: () => ({ total: 0, placeholders: 0, masked: 0, others: 0 }),
    add(summary, selection) {
      const { rows, from, to } = selection;
      const cells = values(selection);
      const ofLabels = cells.labels.length > 0 ? classes(selection).numbers : cells.numbers;
      nulls.add(summary, selection);
      counts.fill(0);
      for (let at = from; at < to; at++) {
        const row = rows[at];
        const value = cells.numbers[row];
        if (cells.kinds[row] === NULL) continue;
        if (!isNumber(cells.kinds[row])) counts[ofLabels[row]]++;
        else if (numbers.length > 0 && numbers.includes(value)) counts[PLACEHOLDER]++;
        else counts[value === 0 ? CLEAR : value === 1 ? MASKED : OTHER]++;
      }
      summary.placeholders += counts[PLACEHOLDER];
      summary.masked += counts[MASKED];
      summary.others += counts[OTHER];
    },
    merge(into, other) {
      for (const part of ['total', 'placeholders', 'masked', 'others'] as const) into[part] += other[part];
    },
  };
}

export const imputeTagged: AssertionKind = {
  name: 'missing.impute_tagged',
  written: 'IMPUTE_TAGGED(fields=["x"])',
  severity: 'S2',
  holds:
    'Where `x_imputed` is 1 or true, neither `x_method` nor `x_ref` (the reference conditions) is null or blank.',
  options: {
    'flag, method, ref':
      'Other names for the three columns. `{}` stands for the field, as in `"meta.{}.method"`',
  },
  example: {
    passing: rowsOf({
      x: [1, 2],
      x_imputed: [false, true],
      x_method: [null, 'linear'],
      x_ref: [null, '20 °C'],
    }),
    failing: rowsOf({ x: [2], x_imputed: [true], x_method: ['linear'], x_ref: [null] }),
  },
  create(args, site) {
    const fields = args.columns('fields') ?? args.missing('fields');
    const allowance = args.allowance();
    const names = Object.entries({ flag: '{}_imputed', method: '{}_method', ref: '{}_ref' }).map(
      ([role, usual]) => args.bound(role)?.[0] ?? usual,
    );
    return fields.map((field) => {
      const [flag, method, conditions] = names.map((name) => name.replaceAll('{}', () => field));
      const isImputed = truthOf(mapText(site.cells(flag, 'flag'), flagOf));
      const isTagged = connective(isFilled(site, method), isFilled(site, conditions), (a, b) => a & b);
      const passes = connective(isImputed, isTagged, (imputed, tagged) =>
        imputed === FALSE || imputed === UNKNOWN ? TRUE : tagged,
      );
      return rowTest(field, passes, allowance, `rows are imputed but lack ${method} or ${conditions}`);
    });
  },
};

/** Reference conditions may be a record, which is there but has no text. */
function isFilled(site: Site, column: string): Condition {
  const isBlank = testText(site.cells(column, 'text'), (text) => text.trim() === '');
  return connective(isNull(site.cells(column, 'presence')), isBlank, (a, b) => +(a !== TRUE && b !== TRUE));
}
