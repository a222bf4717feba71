/** Values that never decrease, in the order of offsets or lines. */
import { amount } from '../../checks/wording.ts';
import { FALSE, INVALID, isNumber, type Operand, TRUE, UNKNOWN } from '../../expression/cells.ts';
import { BLOCK_ROWS, DECODED, NULL } from '../../rows.ts';
import type { Arguments } from '../arguments.ts';
import { type AssertionKind, rowsOf, type Site, type Test } from '../kind.ts';
import type { Allowance } from '../limits.ts';
import { groupsBy, instants } from '../readings.ts';
import { groupName, inOrder, type Series, series, seriesOf, sortedPairs } from '../series.ts';
import { createTally, judgeTally, noteFailure, rowTest, type Tally } from '../tally.ts';

const REMEMBERED_KEYS = 10_000;
/** While keys are few, each keeps this many of its last rows, among which a later window's may lie. */
const [FEW_KEYS, TAIL_ROWS] = [1000, 8];
const EVERY_ROW = Int32Array.from({ length: BLOCK_ROWS }, (_, row) => row);

const OPTIONS = {
  strict: '`true` also fails a value that stays the same',
  remember: `How many keys or paths are followed from one window to the next; those longest unseen go first. Default ${amount(REMEMBERED_KEYS)}`,
};

export const monotone: AssertionKind = {
  name: 'time.monotone',
  written: 'MONOTONE("ts")',
  severity: 'S2',
  holds:
    'A number or time is never below the one before it in its partition or file, across windows and restarts too. Text that is neither fails.',
  options: { key: 'Follow each value of these columns by itself, within its partition or file', ...OPTIONS },
  example: { passing: rowsOf({ ts: [1, 2, 2, 5] }), failing: rowsOf({ ts: [1, 3, 2, 5] }) },
  create: (args, site) => create(args, site, args.column(), args.bound('key', 'by') ?? []),
};

export const PATH_OPTION = {
  path: 'The columns that tell paths apart. Default: `bind.path`, or else each partition or file is one path',
};

export const pathMonotone: AssertionKind = {
  name: 'path.monotone',
  written: 'PATH_MONOTONE("ell")',
  severity: 'S2',
  holds: 'The position along each path never goes back. It is `MONOTONE` with the path as its key.',
  options: { ...PATH_OPTION, ...OPTIONS },
  example: {
    table: { bind: { path: 'ray' } },
    passing: rowsOf({ ray: ['a', 'a', 'b', 'b'], ell: [0, 5, 0, 2] }),
    failing: rowsOf({ ray: ['a', 'b', 'a'], ell: [5, 9, 4] }),
  },
  create: (args, site) => create(args, site, args.column(), pathColumns(args)),
};

export function pathColumns(args: Arguments): readonly string[] {
  return args.bound('path', 'key', 'by') ?? [];
}

interface Rule {
  readonly column: string;
  readonly values: Operand;
  readonly isStrict: boolean;
  readonly allowance: Allowance;
  readonly what: string;
}

function create(args: Arguments, site: Site, column: string, key: readonly string[]): Test {
  const isStrict = args.flag('strict') ?? false;
  const remembered = args.positive('remember') ?? REMEMBERED_KEYS;
  const what = `values ${isStrict ? 'do not rise' : 'go back'}${key.length > 0 ? ` within their ${key.join(',')}` : ''}`;
  const rule = { column, values: instants(site, column), isStrict, allowance: args.allowance(), what };
  return key.length > 0 || site.isScoped ? byKey(site, rule, key, remembered) : byPartition(site, rule);
}

/** Each row is compared with the one before it as it is read, whatever windows the two are booked to. */
function byPartition({ table }: Site, { column, values, isStrict, allowance, what }: Rule): Test<Tally> {
  const truths = new Uint8Array(BLOCK_ROWS);
  table.follow({
    id: `last ${column}`,
    follow(carried, block, count) {
      const { kinds, numbers } = values({ block, rows: EVERY_ROW, from: 0, to: count });
      const { states } = block;
      let last = carried ?? -Infinity;
      for (let row = 0; row < count; row++) {
        const value = numbers[row];
        if (states[row] !== DECODED || kinds[row] === NULL) truths[row] = UNKNOWN;
        else if (!isNumber(kinds[row]) || !Number.isFinite(value)) truths[row] = INVALID;
        else {
          truths[row] = value > last || (value === last && !isStrict) ? TRUE : FALSE;
          last = value;
        }
      }
      return last > -Infinity ? last : undefined;
    },
  });
  return rowTest(column, () => truths, allowance, what);
}

interface Tails {
  /** The offset and value of each key's last rows. The key longest unseen comes first. */
  byKey: Record<string, number[]>;
  keys: number;
  forgotten: number;
}

const createTails = (): Tails => ({ byKey: {}, keys: 0, forgotten: 0 });

/** A cursor cannot carry every key, so a window's rows are set among the last ones of the windows before it. */
function byKey(site: Site, rule: Rule, key: readonly string[], remembered: number): Test<Series, Tails> {
  const groupOf = groupsBy(site, key);
  return {
    column: rule.column,
    identity: JSON.stringify(key),
    createState: createTails,
    summary: series((groups, selection) => {
      const { block, partition, rows, from, to } = selection;
      const { kinds, numbers } = rule.values(selection);
      for (let at = from; at < to; at++) {
        const row = rows[at];
        const group = kinds[row] === NULL ? Number.NaN : groupOf(block, row, partition);
        if (Number.isNaN(group)) continue;
        const own = seriesOf(groups, group);
        // The partition is the same for all, and so stands once, at an offset that sorts first.
        if (own.length === 0) own.push(-1, partition);
        own.push(block.offsets[row], isNumber(kinds[row]) ? numbers[row] : Number.NaN);
      }
    }),
    judge(tails, groups, window) {
      // Offsets may have started again.
      if (window.partial) Object.assign(tails, createTails());
      const tally = createTally();
      const tailRows = Math.max(tails.keys, groups.size) <= FEW_KEYS ? TAIL_ROWS : 1;
      for (const [group, own] of inOrder(groups)) {
        const name = groupName(group);
        const tail = tails.byKey[name];
        if (tail) delete tails.byKey[name];
        else tails.keys++;
        tails.byKey[name] = walk(tail ?? [], sortedPairs(own), rule.isStrict, tally).slice(-2 * tailRows);
      }
      if (tails.keys > remembered) forget(tails, Math.ceil(remembered * 0.9));
      const finding = judgeTally(rule.allowance, tally, rule.what);
      if (tails.forgotten === 0) return finding;
      const reason = `${finding.reason}; ${amount(tails.forgotten)} keys have been forgotten between windows, so raise "remember"`;
      return { ...finding, reason, detail: { ...finding.detail, forgotten: tails.forgotten } };
    },
  };
}

/** Merges the two by offset, and counts the steps back that involve one of `own`. */
function walk(tail: readonly number[], own: readonly number[], isStrict: boolean, tally: Tally): number[] {
  const partition = own[1];
  const merged: number[] = [];
  let last = -Infinity;
  let lastOwn = -1;
  for (let old = 0, at = 0; old < tail.length || at < own.length; ) {
    const isOwn = at < own.length && !(tail[old] < own[at]);
    const offset = isOwn ? own[at] : tail[old];
    const value = isOwn ? own[at + 1] : tail[old + 1];
    if (isOwn) at += 2;
    else old += 2;
    if (offset < 0) continue;
    tally.tested += +isOwn;
    const isWrong = !Number.isFinite(value) || value < last || (isStrict && value === last);
    if (isWrong && (isOwn || lastOwn >= 0)) {
      tally.failed++;
      noteFailure(tally, partition, isOwn ? offset : lastOwn);
    }
    if (!Number.isFinite(value)) continue;
    last = value;
    lastOwn = isOwn && !isWrong ? offset : -1;
    merged.push(offset, value + 0);
  }
  return merged;
}

function forget(tails: Tails, kept: number): void {
  tails.byKey = Object.fromEntries(Object.entries(tails.byKey).slice(-kept));
  tails.forgotten += tails.keys - kept;
  tails.keys = kept;
}
