/** What a table's gate knows. It is committed with the rows that it moves, so each row moves once. */
import type { Bus } from '../../bus/port.ts';
import type { Contract } from '../../core/contract/contract.ts';
import type { Table } from '../../core/contract/table.ts';
import { continueScript, type Script } from '../../core/engine/decisions.ts';
import type { Status, Verdict } from '../../core/events.ts';
import { actionsAt, type Policy } from '../../core/policy/actions.ts';
import type { Halt } from '../../core/policy/halt.ts';
import { severityOf } from '../../core/policy/severity.ts';
import type { JournalEntry } from '../state/journal.ts';
import { readSlots } from '../state/store.ts';
import { stateTopics } from '../state/topics.ts';
import type { Tagging } from './headers.ts';

export interface GateWindow {
  readonly startMs: number;
  readonly endMs: number;
  /** UNJUDGED if its verdict had expired before the gate came to it. */
  readonly status: Status | 'UNJUDGED';
}

export interface Routed extends GateWindow {
  /** What happens to its rows that are still in the input topic. */
  fate: 'pass' | 'hold' | 'discard';
  readonly tagging?: Tagging;
}

export interface Held extends GateWindow {
  rows: number;
  /** By partition: where the two output topics ended when its first row was held. */
  readonly quarantineFrom: readonly number[];
  readonly cleanFrom: readonly number[];
}

interface Phase {
  readonly throughMs: number;
  readonly clears: boolean;
  /** What is halted once the rows before `throughMs` have moved. */
  readonly halted?: Halt;
}

export interface GateState {
  topicId: string | null;
  journalOffset: number;
  commandsOffset: number;
  /** By input partition: how to book it, the next row to move, and the end of the rows that have a verdict. */
  scripts: Script[];
  positions: number[];
  judgedTo: number[];
  /** Judged windows that may still have rows to move, in order. */
  windows: Routed[];
  /** Rows are moved up to a clearing, then the held ones, then the rest. That keeps them in order. */
  phases: Phase[];
  /** The rows of these partitions stay in the input topic. */
  halted: Halt;
  held: Held[];
  /** A release under way, and how far it has read the quarantine topic. */
  releasing: { windows: Held[]; offsets: number[] } | null;
  passed: number;
  discarded: number;
  /** They stay in quarantine whatever happens to their window. */
  undecodable: number;
}

export const GATE_SLOT = 'gate';

export async function readGateState(
  bus: Bus,
  contract: Contract,
  table: Table,
  settled: boolean,
): Promise<GateState> {
  const slots = await readSlots(bus, stateTopics(contract, table).gate, settled);
  const lists = { scripts: [], positions: [], judgedTo: [], windows: [], phases: [], held: [], halted: [] };
  const counts = { journalOffset: 0, commandsOffset: 0, passed: 0, discarded: 0, undecodable: 0 };
  return {
    topicId: null,
    releasing: null,
    ...lists,
    ...counts,
    ...slots.get(GATE_SLOT)?.header<GateState>(),
  };
}

export function heldRows({ held, releasing, undecodable }: GateState): number {
  return [...held, ...(releasing?.windows ?? [])].reduce((sum, { rows }) => sum + rows, undecodable);
}

export function takeEntry(state: GateState, entry: JournalEntry, policy: Policy | undefined): void {
  if (entry.topicId !== state.topicId) {
    Object.assign(state, { topicId: entry.topicId, scripts: [], positions: [], judgedTo: [], windows: [] });
  }
  entry.scripts.forEach((script, partition) => {
    const earlier = state.scripts[partition];
    // The checker starts a partition over when its log was truncated.
    const continues = earlier !== undefined && script.recordedTo >= earlier.recordedTo;
    const joined = continues && !entry.broken.includes(partition);
    state.scripts[partition] = joined ? continueScript(earlier, script) : script;
    if (!continues) state.positions[partition] = state.judgedTo[partition] = script.cursor.offset;
  });
  let throughMs = entry.fromMs;
  let halted = state.phases.findLast((phase) => phase.halted)?.halted ?? state.halted;
  for (const step of entry.steps) {
    if (String(step.halted ?? []) !== String(halted)) {
      halted = step.halted ?? [];
      state.phases.push({ throughMs: throughMs ?? Number.MIN_SAFE_INTEGER, clears: false, halted });
    }
    if (step.cleared && throughMs !== null) state.phases.push({ throughMs, clears: true });
    if (!('verdict' in step)) continue;
    const { start, end, status, offsets } = step.verdict;
    throughMs = Date.parse(end);
    const fate = status === 'OK' || status === 'WARN' ? 'pass' : 'hold';
    if (offsets.length > 0)
      state.windows.push({
        startMs: Date.parse(start),
        endMs: throughMs,
        status,
        fate,
        tagging: policy && taggingOf(step.verdict, policy),
      });
    for (const { partition, to } of offsets)
      state.judgedTo[partition] = Math.max(state.judgedTo[partition], Number(to) + 1);
  }
  if (throughMs !== null) state.phases.push({ throughMs, clears: false });
  state.phases = state.phases.filter(
    (phase, at, all) => phase.clears || phase.halted || at === all.length - 1,
  );
}

/** Tags go on every row, so a window on which very many checks fired names only the first. */
const MOST_TAGS = 16;

function taggingOf({ checks }: Verdict, policy: Policy): Tagging | undefined {
  const tags = checks.flatMap((result) => {
    const severity = severityOf(result);
    if (!severity || !actionsAt(policy, [severity]).includes('tag')) return [];
    return result.column === undefined ? result.check : `${result.check}:${result.column}`;
  });
  return tags.length > 0
    ? { tags: [...new Set(tags)].slice(0, MOST_TAGS), weight: policy.weight }
    : undefined;
}

/** Decides the fate of held windows, and returns those of them that had rows in quarantine. */
export function decide(
  state: GateState,
  fate: 'pass' | 'discard',
  chosen: (window: GateWindow) => boolean,
): Held[] {
  for (const window of state.windows) {
    if (window.fate === 'hold' && chosen(window)) window.fate = fate;
  }
  const decided = state.held.filter(chosen);
  state.held = state.held.filter((window) => !chosen(window));
  if (fate === 'discard') {
    state.discarded += decided.reduce((sum, { rows }) => sum + rows, 0);
  } else if (decided.length > 0) {
    const windows = [...(state.releasing?.windows ?? []), ...decided];
    state.releasing = {
      windows,
      offsets: earliestOffsets(windows.map(({ quarantineFrom }) => quarantineFrom)),
    };
  }
  return decided;
}

/** By partition. A partition that a list lacks was added later, and is read from its start. */
export function earliestOffsets(lists: readonly (readonly number[])[]): number[] {
  const partitions = lists.reduce((most, list) => Math.max(most, list.length), 0);
  return Array.from({ length: partitions }, (_, at) =>
    lists.reduce((least, list) => Math.min(least, list[at] ?? 0), Infinity),
  );
}

/** No row is placed before its partition's frontier, so windows that end before every frontier are done. */
export function forgetFinishedWindows(state: GateState): void {
  const frontiers = state.scripts.flatMap(({ cursor }, partition) =>
    state.positions[partition] < state.judgedTo[partition] ? [cursor.frontierMs ?? -Infinity] : [],
  );
  const frontierMs = Math.min(...frontiers);
  state.windows = state.windows.filter(({ endMs }) => endMs > frontierMs);
}
