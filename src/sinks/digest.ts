/** What did not deserve a page: warnings, quarantines that are still open, and checks that cannot judge. */
import type { Table } from '../core/contract/table.ts';
import type { CheckResult, Verdict } from '../core/events.ts';
import { type Flagged, flaggedBy, type Period } from '../core/lineage/impact.ts';
import { ORDER_CHANGE } from '../core/mesh/notice.ts';
import { severityOf } from '../core/policy/severity.ts';
import { iso } from '../core/time/duration.ts';
import { localTime } from '../core/time/grid.ts';
import { DAY_MS, type Zone } from '../core/time/zone.ts';
import { EventReader } from '../runtime/event-reader.ts';
import { heldRows, readGateState } from '../runtime/gate/state.ts';
import { readTableState } from '../runtime/state/checkpoint.ts';
import type { Context } from '../runtime/task.ts';

interface Entry {
  table: string;
  owner: string | null;
}

export interface DigestFinding extends Entry, Pick<CheckResult, 'check' | 'column' | 'reason'> {
  /** How many windows had this outcome, and the start of the last, whose reason it quotes. Null if static. */
  windows: number;
  last: string | null;
}

export interface DigestQuarantine extends Entry {
  /** Empty for a table that has recovered and still holds rows. */
  incidents: (Pick<CheckResult, 'check' | 'column' | 'reason'> & { id: string; since: string | null })[];
  heldRows: number;
  /** The last window that was OK or WARN. */
  lastTrusted: Period | null;
}

export interface Digest {
  type: 'digest';
  name: string;
  /** It covers the verdicts that were written in this span. */
  from: string;
  to: string;
  /** The zone that its times are shown in. */
  timezone: string;
  tables: (Entry & { windows: number })[];
  quarantines: DigestQuarantine[];
  /** The reports and models that are made from a quarantined table. */
  flagged: Flagged[];
  /** From `mesh certify`. `table` is the model. */
  orderChanges: (Entry & { message: string })[];
  warnings: DigestFinding[];
  /** As of each table's last verdict. */
  unknown: DigestFinding[];
  /** A command that prints it. */
  command: string;
}

export interface DigestSpan {
  readonly fromMs: number;
  readonly toMs: number;
  readonly command: string;
}

/** Its memory grows with the checks, not with the verdicts. */
export async function buildDigest(context: Context, { fromMs, toMs, command }: DigestSpan): Promise<Digest> {
  const { contract } = context;
  const tallies = new Map([...contract.tables.values()].map((table) => [table.name, new TableTally(table)]));
  for await (const { event, writtenMs } of new EventReader(context, ['verdict'], {
    sinceMs: fromMs,
  }).toEnd()) {
    if (writtenMs <= toMs) tallies.get(event.table)?.add(event);
  }
  const quarantines: DigestQuarantine[] = [];
  for (const table of contract.tables.values()) quarantines.push(...(await quarantineOf(context, table)));
  const all = [...tallies.values()];
  return {
    type: 'digest',
    name: contract.name,
    from: iso(fromMs),
    to: iso(toMs),
    timezone: contract.paging.timezone,
    tables: all.map(({ table, windows }) => ({ table: table.name, owner: table.owner, windows })),
    quarantines,
    flagged: flaggedBy(
      contract.lineage,
      quarantines.flatMap(({ table, incidents, lastTrusted }) =>
        incidents.length > 0 ? [{ name: table, lastTrusted }] : [],
      ),
    ),
    orderChanges: await orderChangesIn(context, fromMs, toMs),
    warnings: all.flatMap(({ warnings }) => [...warnings.values()]).sort((a, b) => b.windows - a.windows),
    unknown: all.flatMap(({ unknown }) => [...unknown.values()]),
    command,
  };
}

export function narrowDigest(digest: Digest, keep: (entry: Entry) => boolean): Digest {
  const { tables, quarantines, flagged, warnings, unknown } = digest;
  return {
    ...digest,
    tables: tables.filter(keep),
    quarantines: quarantines.filter(keep),
    // For the table's owner, and for the report's.
    flagged: flagged.filter(({ owner = null, quarantined }) =>
      quarantined.some(
        ({ table }) =>
          keep({ table, owner: tables.find((each) => each.table === table)?.owner ?? null }) ||
          (owner !== null && keep({ table, owner })),
      ),
    ),
    orderChanges: digest.orderChanges.filter(keep),
    warnings: warnings.filter(keep),
    unknown: unknown.filter(keep),
  };
}

/** The last local day whose digest time has come. A time that the clocks skip comes with the jump. */
export function digestDay(zone: Zone, timeOfDayMs: number, nowMs: number): { day: number; isToday: boolean } {
  const { day } = localTime(zone, nowMs);
  const isToday = nowMs >= zone.toEpoch(day * DAY_MS + timeOfDayMs);
  return { day: isToday ? day : day - 1, isToday };
}

class TableTally {
  windows = 0;
  readonly warnings = new Map<string, DigestFinding>();
  unknown = new Map<string, DigestFinding>();

  constructor(readonly table: Table) {}

  add(verdict: Verdict): void {
    // A revised window was counted when it was first judged. A static table's revision replaces its verdict.
    if (verdict.revision > 0 && !verdict.static) return;
    if (verdict.static) this.warnings.clear();
    this.windows = verdict.static ? 1 : this.windows + 1;
    const unknown = new Map<string, DigestFinding>();
    const repeats = new Map<string, number>();
    for (const result of verdict.checks) {
      const { check, column, reason, outcome } = result;
      const name = `${check}|${column}`;
      repeats.set(name, (repeats.get(name) ?? 0) + 1);
      if (outcome !== 'unknown' && severityOf(result) !== 'S1') continue;
      const key = `${name}|${repeats.get(name)}`;
      const [before, after] =
        outcome === 'unknown' ? [this.unknown, unknown] : [this.warnings, this.warnings];
      const windows = (before.get(key)?.windows ?? 0) + 1;
      const last = verdict.static ? null : verdict.start;
      after.set(key, {
        table: this.table.name,
        owner: this.table.owner,
        check,
        column,
        reason,
        windows,
        last,
      });
    }
    this.unknown = unknown;
  }
}

async function orderChangesIn(
  context: Context,
  fromMs: number,
  toMs: number,
): Promise<Digest['orderChanges']> {
  const { nodes } = context.contract.lineage;
  const changes = new Map<string, Digest['orderChanges'][number]>();
  for await (const { event, writtenMs } of new EventReader(context, ['notice'], {
    sinceMs: fromMs,
  }).toEnd()) {
    const { id, code, table, message } = event;
    if (code === ORDER_CHANGE && writtenMs <= toMs)
      changes.set(id, { table, owner: nodes.get(table)?.owner ?? null, message });
  }
  return [...changes.values()];
}

async function quarantineOf({ bus, contract }: Context, table: Table): Promise<DigestQuarantine[]> {
  const { checkpoint } = await readTableState(bus, contract, table, false);
  const incidents = (checkpoint?.engine.judge?.incidents ?? []).map(
    ({ id, opening: { result, occasion } }) => {
      const { check, column, reason } = result;
      return { id, check, column, reason, since: table.static ? null : occasion.start };
    },
  );
  const gate = table.gate ? await readGateState(bus, contract, table, false) : undefined;
  // Undecodable records stay in quarantine for good, so nobody has anything to decide about them.
  const held = gate ? heldRows(gate) - gate.undecodable : 0;
  if (incidents.length === 0 && held === 0) return [];
  const lastTrusted = checkpoint?.lastVerdict?.trusted ?? null;
  return [{ table: table.name, owner: table.owner, incidents, heldRows: held, lastTrusted }];
}
