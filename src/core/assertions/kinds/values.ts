/** Rules for each value, or each row. */

import { nextAbove } from '../../baselines/digest.ts';
import type { Condition, Operand } from '../../expression/cells.ts';
import { isNumber, lengthOf, testText, UNKNOWN } from '../../expression/cells.ts';
import { compileCondition } from '../../expression/index.ts';
import { compilePattern } from '../../expression/pattern.ts';
import { BLOCK_ROWS, NULL } from '../../rows.ts';
import { own } from '../declarations.ts';
import { type AssertionKind, rowsOf } from '../kind.ts';
import { rowTest } from '../tally.ts';

const SHOWN_CHARACTERS = 80;
const shortened = (text: string): string =>
  text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}..` : text;

export const within: AssertionKind = {
  name: 'range.within',
  written: 'WITHIN("q", 0, 1, inclusive=true)',
  severity: 'S1',
  holds: 'Values lie between two ends, which may be `-inf` and `inf`. Text that is no number lies outside.',
  options: { inclusive: 'Which ends are allowed: `true` (the default), `false`, `low` or `high`' },
  example: { passing: rowsOf({ q: [0, 0.5, 1, null] }), failing: rowsOf({ q: [0.5, 1.01] }) },
  create(args, site) {
    const column = args.column();
    const [low, high] = ['low', 'high'].map((name) =>
      args.number(args.next(name) ?? args.missing('two ends'), own(site.table.declared.units, column)),
    );
    if (low > high) args.fail(`${low} is above ${high}. Put the lower end first.`);
    const ends = args.choice(args.named('inclusive'), ['true', 'false', 'low', 'high']) ?? 'true';
    const [hasLow, hasHigh] = ['low', 'high'].map((end) => ends === 'true' || ends === end);
    const least = hasLow ? low : nextAbove(low);
    const greatest = hasHigh ? high : -nextAbove(-high);
    const range = `${hasLow ? '[' : '('}${low}, ${high}${hasHigh ? ']' : ')'}`;
    const condition = inRange(site.cells(column, 'value'), least, greatest);
    return rowTest(column, condition, args.allowance(), `values are outside ${range}`);
  },
};

function inRange(input: Operand, least: number, greatest: number): Condition {
  const out = new Uint8Array(BLOCK_ROWS);
  return (selected) => {
    const { rows, from, to } = selected;
    const { kinds, numbers } = input(selected);
    for (let at = from; at < to; at++) {
      const row = rows[at];
      const isInside = +isNumber(kinds[row]) & +(numbers[row] >= least) & +(numbers[row] <= greatest);
      out[row] = kinds[row] === NULL ? UNKNOWN : isInside;
    }
    return out;
  };
}

export const allowed: AssertionKind = {
  name: 'values.allowed',
  written: 'ALLOWED("state", ["open", "paid"])',
  severity: 'S1',
  holds: 'Values are in the list. Text must match exactly; a list of numbers is matched by value.',
  example: {
    passing: rowsOf({ state: ['open', 'paid', null] }),
    failing: rowsOf({ state: ['open', 'Paid'] }),
  },
  create(args, site) {
    const column = args.column();
    const listed = args.literals(args.next('values') ?? args.missing('a list of values'));
    const texts = new Set(listed.map(String));
    const cells = site.cells(column, listed.every((each) => typeof each === 'number') ? 'value' : 'text');
    const what = `values are not among ${shortened([...texts].join(', '))}`;
    return rowTest(
      column,
      testText(cells, (text) => texts.has(text)),
      args.allowance(),
      what,
    );
  },
};

export const pattern: AssertionKind = {
  name: 'text.pattern',
  written: 'PATTERN("zip", "^\\d{5}$")',
  severity: 'S1',
  holds:
    'The [RE2](https://github.com/google/re2/wiki/Syntax) pattern is found in each value. Use `^` and `$` to match all of it.',
  example: { passing: rowsOf({ zip: ['02134', '90210'] }), failing: rowsOf({ zip: ['02134', '2134'] }) },
  create(args, site) {
    const column = args.column();
    const source = args.next('pattern') ?? args.missing('a pattern');
    const matches = args.compiled(source, (text) => compilePattern(text, 0));
    const what = `values do not match ${shortened(args.text(source))}`;
    return rowTest(column, testText(site.cells(column, 'text'), matches), args.allowance(), what);
  },
};

export const length: AssertionKind = {
  name: 'text.length',
  written: 'LENGTH("code", min=2, max=3)',
  severity: 'S1',
  holds:
    'Each value has that many characters, counted as Unicode code points. One of the two may be left out.',
  example: { passing: rowsOf({ code: ['GB', 'CHE'] }), failing: rowsOf({ code: ['GB', 'G'] }) },
  create(args, site) {
    const column = args.column();
    const ends = [args.next('min'), args.next('max')];
    if (!ends.some(Boolean)) args.missing('min or max');
    const [least = 0, most = Infinity] = ends.map((end) => end && args.number(end));
    if (least > most) args.fail(`min is above max. Swap ${least} and ${most}.`);
    const fits = testText(site.cells(column, 'text'), (text) => {
      const size = lengthOf(text);
      return size >= least && size <= most;
    });
    const wrong = [least > 0 && `under ${least}`, most < Infinity && `over ${most}`].filter(Boolean);
    return rowTest(column, fits, args.allowance(), `values have ${wrong.join(' or ')} characters`);
  },
};

export const expression: AssertionKind = {
  name: 'row.expression',
  written: 'EXPR(net + tax == total)',
  severity: 'S1',
  holds:
    'The [CEL expression](expressions.md) is true of each row. A row that it cannot decide for a null is skipped; a value of the wrong type fails.',
  example: {
    passing: rowsOf({ net: [100, 50], tax: [20, 0], total: [120, 50] }),
    failing: rowsOf({ net: [100], tax: [20], total: [100] }),
  },
  create(args, site) {
    const source = args.next('that') ?? args.missing('an expression');
    const columns = new Set<string>();
    const condition = args.compiled(source, (text) =>
      compileCondition(text, (column, as) => {
        columns.add(column);
        return site.read(column, as);
      }),
    );
    const what = `rows break ${shortened(args.text(source).replace(/\s+/g, ' ').trim())}`;
    return rowTest([...columns].join(',') || undefined, condition, args.allowance(), what);
  },
};
