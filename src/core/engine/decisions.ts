/** What is stored so that the same records can be booked the same way again. All of it is plain JSON. */
import type { TimeRules } from '../contract/table.ts';
import type { Acceptance } from './acceptance.ts';

/** Everything that booking knows just before the record at `offset`. */
export interface Cursor {
  readonly offset: number;
  readonly frontierMs: number | null;
  /** The largest and the last usable event time. */
  readonly latestMs: number | null;
  readonly previousMs: number | null;
  /** Times past this are ahead of the clock. */
  readonly limitMs: number | null;
  /** The first event time after records were lost; 'pending' until it is seen. */
  readonly resumedMs: number | 'pending' | null;
  readonly rules: TimeRules;
  /** What the table's followers know, by their ids. */
  readonly carried?: Readonly<Record<string, number | undefined>>;
}

/** A change that does not follow from the log. It takes effect just before the record at `offset`. */
export type Decision = { readonly offset: number } & (
  | { readonly kind: 'raise'; readonly toMs: number }
  | { readonly kind: 'limit'; readonly limitMs: number | null }
  /** A far-off time, ruled on without waiting any longer for its neighbour. */
  | { readonly kind: 'ruling'; readonly stray: boolean }
  | { readonly kind: 'rules'; readonly rules: TimeRules }
);

/** How to book one partition again, from a cursor on. */
export interface Script {
  readonly cursor: Cursor;
  /** In offset order. Applying one a second time changes nothing. */
  readonly decisions: readonly Decision[];
  /** Records before this offset follow the decisions and never the clock. */
  readonly recordedTo: number;
  /** Where the records before the partition's first usable time were booked. */
  readonly startMs: number | null;
}

export function freshScript(
  offset: number,
  rules: TimeRules,
  frontierMs: number | null,
  afterLoss: boolean,
): Script {
  const resumedMs = afterLoss ? 'pending' : null;
  return {
    cursor: { offset, frontierMs, latestMs: null, previousMs: null, limitMs: null, resumedMs, rules },
    decisions: [],
    recordedTo: offset,
    startMs: null,
  };
}

/** The rules in force once every recorded decision has been applied. */
export function lastRules({ cursor, decisions }: Script): TimeRules {
  return decisions.findLast((decision) => decision.kind === 'rules')?.rules ?? cursor.rules;
}

/** Records that were already read keep the rules that they were booked under. */
export function withRules(script: Script, rules: TimeRules): Script {
  if (JSON.stringify(lastRules(script)) === JSON.stringify(rules)) return script;
  return { ...script, decisions: [...script.decisions, { kind: 'rules', offset: script.recordedTo, rules }] };
}

/** Joins a script to a later one of the same partition. */
export function continueScript(earlier: Script, later: Script): Script {
  const from = Math.max(earlier.cursor.offset, later.cursor.offset);
  return {
    ...later,
    cursor: earlier.cursor,
    decisions: [
      ...earlier.decisions.filter(({ offset }) => offset < from),
      ...later.decisions.filter(({ offset }) => offset >= from),
    ],
  };
}

/** A person's clearing of a table's quarantine. */
export interface Clearing {
  readonly id: string;
  readonly who: string;
  readonly why: string;
  /** The incidents that they saw. Absent for all that are open. */
  readonly incidents?: readonly string[];
  /** It ends the incidents that halt the table, which a plain clearing leaves open. */
  readonly resumes?: boolean;
}

/** Something that happened to a table between two closes. */
export type Interjection = { readonly atMs: number } & (
  | { readonly kind: 'silence'; readonly sinceMs: number; readonly untilMs: number }
  | ({ readonly kind: 'clear' } & Clearing)
  | ({ readonly kind: 'accept' } & Acceptance)
);
