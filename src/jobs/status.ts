import type { CheckWarmup } from '../core/checks/warmup.ts';
import type { Table } from '../core/contract/table.ts';
import type { CheckResult, Status } from '../core/events.ts';
import { type Flagged, flaggedBy, type Period, type Reach, reachOf } from '../core/lineage/impact.ts';
import type { Halt } from '../core/policy/halt.ts';
import { standing } from '../core/policy/standing.ts';
import { iso } from '../core/time/duration.ts';
import { type GateState, type GateWindow, heldRows, readGateState } from '../runtime/gate/state.ts';
import { countRecords } from '../runtime/read.ts';
import { readTableState } from '../runtime/state/checkpoint.ts';
import type { Context } from '../runtime/task.ts';
import { withContextAndLineage } from './with-lineage.ts';
import type { BusOptions, ContractOptions } from './workspace.ts';

export interface OpenIncident extends Pick<CheckResult, 'check' | 'column' | 'reason'>, Reach {
  id: string;
  since: string;
  /** Set at S3: the partitions that publish nothing until `resume`. */
  halted?: Halt;
  replay: string;
}

export interface HeldWindow {
  start: string;
  end: string;
  status: GateWindow['status'];
  rows: number;
}

/** `rowsIn` = `passed` + `held` + `discarded` + `awaiting`. */
export interface GateStatus {
  rowsIn: number;
  passed: number;
  /** The rows of `windows`, those being released, and undecodable records. */
  held: number;
  discarded: number;
  /** Still in the input topic: without a verdict, or behind a row that has none. */
  awaiting: number;
  undecodable: number;
  windows: HeldWindow[];
}

export interface TableStatus {
  table: string;
  topic: string;
  owner: string | null;
  /** Null before the first verdict. */
  status: Status | null;
  /** The end of the last judged window. Null for a static table. */
  judgedThrough: string | null;
  /** The last window that was OK or WARN. Null if none was, and for a static table. */
  lastTrusted: Period | null;
  /** Offsets that the checker had not read at its last commit. Null if the topic does not exist. */
  lag: number | null;
  incidents: OpenIncident[];
  /** The checks that are still learning. */
  warmup: CheckWarmup[];
  gate: GateStatus | null;
}

export interface EstateStatus {
  type: 'status';
  name: string;
  /** Checkers that are running. */
  instances: number;
  critical: boolean;
  tables: TableStatus[];
  /** The reports and models that are made from a quarantined table. */
  flagged: Flagged[];
}

/** Reads what was last committed. It changes nothing. */
export function status(options: ContractOptions & BusOptions): Promise<EstateStatus> {
  return withContextAndLineage(options, statusIn);
}

export async function statusIn(context: Context): Promise<EstateStatus> {
  const { bus, contract } = context;
  const committed = await bus.committed(contract.name);
  const tables: TableStatus[] = [];
  for (const table of contract.tables.values()) {
    const { checkpoint } = await readTableState(bus, contract, table, false);
    const [info] = await bus.describe([table.topic]);
    const behind = info?.partitions.map(({ start, end }, at) => {
      const read = committed.find(
        ({ topic, partition }) => topic === table.topic && partition === at,
      )?.offset;
      return Math.max(0, end - Math.max(start, read ?? start));
    });
    const incidents = (checkpoint?.engine.judge?.incidents ?? []).map(
      ({ id, halt, opening: { result, occasion } }) => {
        const { check, column, reason } = result;
        return {
          id,
          check,
          column,
          reason,
          since: occasion.start,
          ...(halt && { halted: halt }),
          ...reachOf(contract.lineage, table.name),
          replay: context.replayCommand(table.name, occasion.start, occasion.end),
        };
      },
    );
    const last = checkpoint?.lastVerdict;
    tables.push({
      table: table.name,
      topic: table.topic,
      owner: table.owner,
      status: standing(last?.status, incidents.length > 0),
      judgedThrough: last && !table.static ? last.end : null,
      lastTrusted: last?.trusted ?? null,
      lag: behind?.reduce((sum, each) => sum + each, 0) ?? null,
      incidents,
      warmup: last?.warmup ?? [],
      gate: table.gate ? await gateStatus(context, table) : null,
    });
  }
  const quarantined = tables.flatMap(({ table, incidents, lastTrusted }) =>
    incidents.length > 0 ? [{ name: table, lastTrusted }] : [],
  );
  return {
    type: 'status',
    name: contract.name,
    instances: await bus.members(contract.name),
    critical: quarantined.length > 0,
    tables,
    flagged: flaggedBy(contract.lineage, quarantined),
  };
}

export function heldWindowOf({ startMs, endMs, status, rows }: GateState['held'][number]): HeldWindow {
  return { start: iso(startMs), end: iso(endMs), status, rows };
}

async function gateStatus({ bus, contract }: Context, table: Table): Promise<GateStatus> {
  const state = await readGateState(bus, contract, table, false);
  const [info] = await bus.describe([table.topic]);
  let awaiting = 0;
  for (const partition of info?.partitions.keys() ?? []) {
    const offset = info?.id === state.topicId ? (state.positions[partition] ?? 0) : 0;
    awaiting += await countRecords(bus, { topic: table.topic, partition, offset });
  }
  const { passed, discarded, undecodable } = state;
  const held = heldRows(state);
  const windows = state.held.map(heldWindowOf).sort((a, b) => a.start.localeCompare(b.start));
  return {
    rowsIn: passed + held + discarded + awaiting,
    passed,
    held,
    discarded,
    awaiting,
    undecodable,
    windows,
  };
}
