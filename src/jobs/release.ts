import { parseTime } from '../codecs/time-text.ts';
import { tableOf } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { SentinelError } from '../core/errors.ts';
import { countOvertaking } from '../runtime/gate/overtaking.ts';
import { type Held, readGateState } from '../runtime/gate/state.ts';
import { readTableState } from '../runtime/state/checkpoint.ts';
import { sendCommand } from '../runtime/state/commands.ts';
import type { Context } from '../runtime/task.ts';
import { seeThrough } from './carry-out.ts';
import { type HeldWindow, heldWindowOf } from './status.ts';
import { type BusOptions, type ContractOptions, withContext } from './workspace.ts';

export interface ReleaseRequest {
  readonly table: string;
  readonly who: string;
  readonly why: string;
  /**
   * Held windows to release or discard, each by a time within it, or 'all'. Without it the table is
   * cleared: its incidents end, and the healthy windows that were held meanwhile flow on.
   */
  readonly windows?: readonly string[] | 'all';
  /** Leave the windows' rows in quarantine for good. */
  readonly discard?: boolean;
  readonly dryRun?: boolean;
}

export type ReleaseOptions = ContractOptions & BusOptions & ReleaseRequest;

export interface ReleaseResult {
  type: 'release';
  table: string;
  action: 'clear' | 'release' | 'discard';
  /** The incidents that it ends. */
  incidents: string[];
  windows: HeldWindow[];
  /** Released rows that land behind a newer row with the same key. */
  overtaking: number;
  /** `queued`: it is recorded, and a running instance has yet to carry it out. */
  state: 'dry run' | 'nothing to do' | 'done' | 'queued';
}

/** Clears a table, or decides the fate of held windows. Asking twice changes nothing more. */
export function release(options: ReleaseOptions): Promise<ReleaseResult> {
  return withContext(options, (context) => releaseIn(context, options));
}

export async function releaseIn(context: Context, request: ReleaseRequest): Promise<ReleaseResult> {
  const result = await requestRelease(context, request);
  if (result.state !== 'queued') return result;
  const table = tableOf(context.contract, request.table);
  return { ...result, state: await seeThrough(context, table, () => isCarriedOut(context, table, result)) };
}

/** Records the request, for the table's checker and gate to carry out. */
export async function requestRelease(context: Context, request: ReleaseRequest): Promise<ReleaseResult> {
  const { bus, contract } = context;
  const { who, why, dryRun } = request;
  const table = tableOf(contract, request.table);
  const action = request.discard ? 'discard' : request.windows ? 'release' : 'clear';
  if (!dryRun && !(who.trim() && why.trim())) throw usage('Say who decides and why, with --who and --why.');
  if (request.discard && !request.windows) throw usage('Say what to discard, with --window TIME or --all.');
  if (request.windows && !table.gate)
    throw usage(`${table.name} has no gate, so it holds no rows. Set "gate: true" to hold them.`);

  const { checkpoint } = await readTableState(bus, contract, table, false);
  if (action !== 'discard' && checkpoint?.audit?.stance.halting.length)
    throw usage(`${table.name} is halted by an S3 incident. Run "sentinel resume ${table.name}" first.`);

  const { held } = await readGateState(bus, contract, table, false);
  const windows = request.windows
    ? choose(table, held, request.windows)
    : held.filter(({ status }) => status === 'QUARANTINED');
  const incidents = action === 'clear' ? await openIncidents(context, table) : [];
  const overtaking = action === 'discard' ? 0 : await countOvertaking(context, table, windows);
  const result = {
    type: 'release',
    table: table.name,
    action,
    incidents,
    windows: windows.map(heldWindowOf),
    overtaking,
  } as const;
  if ((action === 'clear' ? incidents : windows).length === 0)
    return { ...result, windows: [], overtaking: 0, state: 'nothing to do' };
  if (dryRun) return { ...result, state: 'dry run' };

  const asked = { table: table.name, who, why };
  const starts = windows.map(({ startMs }) => startMs);
  const command =
    action === 'clear'
      ? ({ ...asked, action, incidents } as const)
      : ({ ...asked, action, windows: starts } as const);
  await sendCommand(bus, contract, command, context.now());
  return { ...result, state: 'queued' };
}

function choose(table: Table, held: readonly Held[], times: readonly string[] | 'all'): readonly Held[] {
  if (times === 'all') return held;
  const instants = times.map((text) => {
    const timeMs = parseTime(text, table.zone);
    if (Number.isNaN(timeMs))
      throw usage(`"${text}" is not a time. Copy a window's start from "sentinel status".`);
    return timeMs;
  });
  return held.filter(({ startMs, endMs }) => instants.some((timeMs) => timeMs >= startMs && timeMs < endMs));
}

async function openIncidents({ bus, contract }: Context, table: Table): Promise<string[]> {
  const { checkpoint } = await readTableState(bus, contract, table, false);
  return (checkpoint?.engine.judge?.incidents ?? []).map(({ id }) => id);
}

async function isCarriedOut(
  context: Context,
  table: Table,
  { incidents, windows }: ReleaseResult,
): Promise<boolean> {
  if ((await openIncidents(context, table)).some((id) => incidents.includes(id))) return false;
  const { held, releasing } = await readGateState(context.bus, context.contract, table, false);
  const starts = new Set(windows.map(({ start }) => Date.parse(start)));
  return ![...held, ...(releasing?.windows ?? [])].some(({ startMs }) => starts.has(startMs));
}

function usage(message: string): SentinelError {
  return new SentinelError('usage', message);
}
