/** Which segments have baselines. The choice rests on whole windows, so never on the order of rows. */
import { type ClosedWindow, decodedRows } from '../checks/check.ts';
import type { RecordCounts } from '../events.ts';
import { DAY_MS } from '../time/zone.ts';
import type { Segmenting } from './parts.ts';

/** A segment gives up its place when it has had no rows for both of these. */
export const FORGET = { days: 35, windows: 12 };

export interface Member<State> {
  readonly name: string;
  /** The first and the last window in which it had rows. */
  readonly first: number;
  last: number;
  state: State;
}

export interface Turnover {
  readonly joined: string[];
  readonly forgotten: string[];
  /** They have rows, and no place is free. */
  readonly untracked: string[];
}

export function inNameOrder(a: string, b: string): number {
  return a < b ? -1 : +(a > b);
}

/** Members keep their places. Free ones go to the expected segments, then to the largest, then by name. */
export function updateRoster<State>(
  members: Member<State>[],
  parts: ReadonlyMap<string, { counts: RecordCounts }>,
  { max, expected }: Segmenting,
  { index, startMs, endMs, counts }: ClosedWindow,
  createState: () => State,
): Turnover {
  const patience = Math.max(FORGET.windows, (FORGET.days * DAY_MS) / (endMs - startMs));
  const forgotten: string[] = [];
  let present = 0;
  let kept = 0;
  for (const member of members) {
    if (parts.has(member.name)) {
      member.last = index;
      present++;
    }
    // An outage of the whole table says nothing of any one segment.
    if (counts.rows > 0 && index - member.last > patience && !expected.includes(member.name))
      forgotten.push(member.name);
    else members[kept++] = member;
  }
  members.length = kept;
  if (present === parts.size && expected.length === 0) return { joined: [], forgotten, untracked: [] };

  const known = new Set(members.map(({ name }) => name));
  const declared = expected.filter((name) => !known.has(name));
  const waiting = [...parts]
    .filter(([name]) => !known.has(name) && !declared.includes(name))
    .sort(([a, one], [b, other]) => decodedRows(other.counts) - decodedRows(one.counts) || inNameOrder(a, b))
    .map(([name]) => name);
  const joined = waiting.splice(0, Math.max(0, max - members.length - declared.length));
  for (const name of [...declared, ...joined])
    members.push({ name, first: index, last: index, state: createState() });
  return { joined, forgotten, untracked: waiting };
}
