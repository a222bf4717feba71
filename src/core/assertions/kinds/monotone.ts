/** Values that never decrease, in the order of offsets or lines. */
import { amount } from '../../checks/wording.ts';
import { FALSE, INVALID, isNumber, type Operand, TRUE, UNKNOWN } from '../../expression/cells.ts';
import { defaultHorizons } from '../../keys/key-history.ts';
import { BLOCK_ROWS, DECODED, NULL } from '../../rows.ts';
import { DAY_MS } from '../../time/zone.ts';
import type { Arguments } from '../arguments.ts';
import { createTails, followKeys, type Tails, WHOLE } from '../key-order.ts';
import { type AssertionKind, rowsOf, type Site, type Test } from '../kind.ts';
import { type Allowance, judgeShare, unjudged } from '../limits.ts';
import { groupsBy, instants } from '../readings.ts';
import { type Series, series, seriesOf } from '../series.ts';
import { judgeTally, rowTest, type Tally } from '../tally.ts';
import { laneOf } from './keys.ts';

const REMEMBERED_KEYS = 10_000;
const EVERY_ROW = Int32Array.from({ length: BLOCK_ROWS }, (_, row) => row);

const OPTIONS = {
  strict: '`true` also fails a value that stays the same',
  remember: `How many keys or paths are followed from one window to the next; those longest unseen go first. Default ${amount(REMEMBERED_KEYS)}. See [order](#order)`,
  within:
    'For how long a key that was forgotten is told from a new one. Default: 24h, or two windows if that is longer',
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
  const what = `values ${isStrict ? 'do not rise' : 'go back'}${key.length > 0 ? ` within their ${key.join(',')}` : ''}`;
  const rule = { column, values: instants(site, column), isStrict, allowance: args.allowance(), what };
  return key.length > 0 || site.isScoped ? byKey(args, site, rule, key) : byPartition(site, rule);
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

function byKey(args: Arguments, site: Site, rule: Rule, key: readonly string[]): Test<Series, Tails> {
  const { table } = site;
  const { allowance, isStrict } = rule;
  const remembered = Math.ceil(args.positive('remember') ?? REMEMBERED_KEYS);
  const withinMs = args.duration('within') ?? (table.static ? 0 : Math.max(DAY_MS, 2 * table.grid.sizeMs));
  if (key.length > 0 && !table.static) table.trackKeys({ ...defaultHorizons(table.grid), withinMs });
  const lane = laneOf(site, [...key, '<', rule.column]);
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
        if (own.length === 0) own.push(WHOLE, partition);
        own.push(block.offsets[row], isNumber(kinds[row]) ? numbers[row] : Number.NaN);
      }
    }),
    judge(state, groups, window) {
      // Offsets may have started again.
      if (window.partial) Object.assign(state, createTails());
      // A static table is judged whole at each revision.
      const tails = table.static ? createTails() : state;
      const most =
        key.length > 0 && !table.static ? remembered : Math.max(remembered, tails.keys + groups.size);
      const how = { isStrict, remembered: most, withinMs, salt: lane(window.segment) };
      const order = followKeys(tails, groups, window, how);
      const { failed, doubtful, tested } = order;
      const finding = judgeTally(allowance, order, rule.what);
      if (doubtful === 0) return finding;
      const reason = `${finding.reason}; ${amount(doubtful)} could not be compared with the rows before them, so raise "remember"`;
      const atWorst = judgeShare(allowance, Math.min(failed + doubtful, tested), tested, rule.what);
      const detail = { ...finding.detail, doubtful, forgotten: tails.forgotten };
      return {
        ...(atWorst.outcome === finding.outcome ? finding : unjudged(reason, failed)),
        reason,
        detail,
      };
    },
  };
}
