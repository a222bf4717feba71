/** Keys that repeat, conflict or lack a parent. The counting is that of the built-in checks. */
import type { ClosedWindow } from '../../checks/check.ts';
import { counted } from '../../checks/wording.ts';
import { suggest } from '../../contract/values.ts';
import { extendFingerprint, fingerprintText } from '../../fingerprint.ts';
import { defaultHorizons } from '../../keys/key-history.ts';
import { KeyList } from '../../keys/key-list.ts';
import { KeyTable } from '../../keys/key-table.ts';
import { type Salt, salted } from '../../keys/salt.ts';
import { keyList, type WindowKeys, windowKeys } from '../../summaries/keys.ts';
import type { Arguments } from '../arguments.ts';
import { type AssertionKind, rowsOf, type Site, type Test } from '../kind.ts';
import { judgeShare, unjudged } from '../limits.ts';
import { parentOf } from '../statements.ts';

const WITHIN = {
  within:
    "How far back earlier windows count. Default: the table's `duplicates.within`, which is 24h, or this window alone for windows of a day or more",
};

export const unique: AssertionKind = {
  name: 'schema.unique',
  written: 'UNIQUE(pk)',
  severity: 'S2',
  holds: 'No key repeats. List several columns for a composite key. A key with a null part is skipped.',
  options: WITHIN,
  example: { passing: rowsOf({ pk: [1, 2, 3] }), failing: rowsOf({ pk: [1, 2, 2] }) },
  create(args, site) {
    const { key, declared } = site.table;
    const columns = args.columns('keys') ?? key ?? args.missing('a column');
    const allowance = args.allowance();
    const { withinMs, isUsual } = horizonOf(args, site);
    const isCounted =
      isUsual &&
      !site.isScoped &&
      String(columns) === String(key) &&
      declared.duplicates !== false &&
      !declared.duplicates?.where;
    const salt = laneOf(site, columns)();
    const test: Test<WindowKeys> = {
      column: columns.join(','),
      family: 'duplicates',
      summary: windowKeys(columns.map((column) => site.read(column, 'key'))),
      judge(_, keys, window) {
        const { surplus, rows, ...detail } =
          (isCounted && window.keys.admitAgain()) || window.keys.admit(window.index, keys, withinMs, salt);
        const finding = judgeShare(allowance, surplus, rows, 'rows repeat a key');
        return surplus > 0 ? { ...finding, detail } : finding;
      },
    };
    return test;
  },
};

export const dedupResolved: AssertionKind = {
  name: 'relate.dedup_resolved',
  written: 'DEDUP_RESOLVED(keys=["pk"], conflicts_max=0)',
  severity: 'S2',
  holds:
    'After identical copies are dropped, at most `conflicts_max` keys have differing rows. Rows are compared as written, so a copy in another schema version, or with its JSON fields in another order, differs.',
  options: { fields: 'Compare just these columns', ...WITHIN },
  example: {
    passing: rowsOf({ pk: [1, 1, 2], v: ['a', 'a', 'b'] }),
    failing: rowsOf({ pk: [1, 1, 2], v: ['a', 'c', 'b'] }),
  },
  create(args, site) {
    const columns = args.columns('keys') ?? site.table.key ?? args.missing('keys');
    const fields = args.named('fields');
    const compared = fields ? args.texts(fields) : [''];
    const allowance = args.allowance('conflicts_max');
    const { withinMs } = horizonOf(args, site);
    const [parts, contents] = [columns, compared].map((names) => names.map((name) => site.read(name, 'key')));
    const lane = laneOf(site, [...columns, '=', ...compared]);
    const content = new Int32Array(2);
    const test: Test<{ keys: KeyList; rows: KeyList }> = {
      column: columns.join(','),
      summary: {
        create: () => ({ keys: new KeyList(), rows: new KeyList() }),
        add(summary, { block, rows, from, to }) {
          for (let at = from; at < to; at++) {
            const row = rows[at];
            if (block.updates[row] === 1 || !summary.keys.addRow(block, parts, row)) continue;
            content[0] = content[1] = 0;
            for (const part of contents) {
              const { kinds, keys } = block.vectors[part];
              extendFingerprint(content, 0, kinds[row] && keys[row * 2], kinds[row] && keys[row * 2 + 1]);
            }
            summary.rows.push(content[0], content[1]);
          }
        },
        merge(into, other) {
          into.keys.append(other.keys.view());
          into.rows.append(other.rows.view());
        },
      },
      judge(_, summary, window) {
        const keys = salted(summary.keys.view(), lane(window.segment));
        const rows = summary.rows.view().slice();
        for (let at = 0; at < rows.length; at += 2) extendFingerprint(rows, at, keys[at], keys[at + 1]);
        const { conflicts, copies } = countConflicts(keys, rows, window, withinMs);
        const finding = judgeShare(allowance, conflicts, keys.length / 2, 'rows put a key in conflict');
        const dropped = copies > 0 ? `; ${counted(copies, 'identical row')} dropped` : '';
        return { ...finding, reason: finding.reason + dropped, detail: { copies } };
      },
    };
    return test;
  },
};

/** A key conflicts if it comes with a row that is new, and has been seen with another. */
function countConflicts(keys: Int32Array, rows: Int32Array, window: ClosedWindow, withinMs: number) {
  const seenRows = window.keys.recall(window.index, rows, withinMs);
  const seenKeys = window.keys.recall(window.index, keys, withinMs);
  const conflicting = new KeyTable();
  let conflicts = 0;
  let copies = 0;
  for (let at = 0; at < seenRows.length; at++) {
    copies += seenRows[at];
    if (seenRows[at] || !seenKeys[at]) continue;
    conflicting.reserve(1);
    conflicts += +(conflicting.mark(keys[at * 2], keys[at * 2 + 1], 1) === 0);
  }
  return { conflicts, copies };
}

function horizonOf(args: Arguments, { table }: Site): { withinMs: number; isUsual: boolean } {
  const horizons = defaultHorizons(table.grid);
  const usual = (table.declared.duplicates || undefined)?.within ?? horizons.withinMs;
  const withinMs = args.duration('within') ?? usual;
  table.trackKeys({ ...horizons, withinMs });
  return { withinMs, isUsual: withinMs === usual };
}

const lanes = new WeakMap<Site['table'], string[]>();

/** A salt for the assertion's keys, and for those of each of its segments. */
export function laneOf({ table }: Site, names: readonly string[]): (segment?: string) => Salt {
  const name = JSON.stringify(names);
  const taken = lanes.get(table) ?? [];
  lanes.set(table, [...taken, name]);
  const lane = `${name} ${taken.filter((each) => each === name).length}`;
  return (segment) => {
    const salt = new Int32Array(2);
    fingerprintText(`${lane} ${segment ?? ''}`, salt, 0);
    return salt;
  };
}

export const foreignKey: AssertionKind = {
  name: 'schema.foreign_key',
  written: 'FK(child.pid -> parent.pid)',
  severity: 'S2',
  holds:
    "Each reference that is not null has a parent, as `references` counts them. The parent's columns must be its `key`, if it has one. For several, write `FK([a, b] -> [parent.a, parent.b])`.",
  options: { max: 'How many orphans a window may have; the same as `count<=`' },
  example: {
    parent: rowsOf({ pid: [1, 2] }),
    passing: rowsOf({ pid: [1, 2, null] }),
    failing: rowsOf({ pid: [1, 3] }),
  },
  create(args, site) {
    const { table } = site;
    const link = args.next('link');
    if (link?.kind !== 'link') return args.missing('columns on both sides of "->"');
    const columns = args.texts(link.from).map((path) => {
      const prefix = [`${table.name}.`, 'child.'].find((each) => path.startsWith(each));
      return path.slice(prefix?.length ?? 0);
    });
    const [written] = args.texts(link.to)[0].split('.');
    const { table: to, columns: referred } =
      parentOf(link.to, table.tables) ??
      args.fail(
        `expected table.column, with one of the contract's tables. ${suggest(written, table.tables)}`,
        link.to,
      );
    if (referred.length !== columns.length) args.fail('list as many columns on each side.', link);
    table.needParent(to, referred, site.at);
    const allowance = args.allowance('max');
    const test: Test<KeyList> = {
      column: columns.join(','),
      family: 'orphans',
      parent: to,
      summary: keyList(columns.map((column) => site.read(column, 'key'))),
      judge(_, keys, window) {
        const parent = window.parents.get(to);
        const count = parent?.countMissing(window.index, keys.view()) ?? keys.length;
        const finding = judgeShare(allowance, count, keys.length, `rows are not in ${to}`);
        if (!parent || parent.empty) return unjudged(`no reference: ${to} has no keys`, count);
        return parent.lacks && finding.outcome === 'warn'
          ? unjudged(`lacks a reference: ${parent.lacks}`, count)
          : finding;
      },
    };
    return test;
  },
};
