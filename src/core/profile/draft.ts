/** A table as it was seen, and the choices made for it. */
import type { Values } from './columns.ts';
import type { Sample } from './sample.ts';

/** A setting, and what was seen that led to it. */
export interface Choice<Value> {
  readonly value: Value;
  readonly why: string;
}

export type Envelope = 'debezium' | 'upsert';

export interface Seen {
  readonly name: string;
  /** Undefined for files. */
  readonly topic: string | undefined;
  readonly sample: Sample;
  readonly columns: ReadonlyMap<string, Values>;
  /** The settings without which the rows could not be read as they were. */
  readonly reading: Readonly<Record<string, Choice<unknown>>>;
  readonly envelope?: Envelope;
  /** The columns that hold the record's key, in a feed of changes. */
  readonly recordKey?: readonly string[];
  /** Where the rows came from, and anything in the way of reading them. */
  readonly notes: readonly string[];
}

export function isUnreadable({ topic, sample }: Seen): boolean {
  return topic !== undefined && sample.rows === 0 && sample.undecodable > 0;
}

export interface Timing {
  readonly static: boolean;
  /** Null for the record's timestamp, or none. */
  readonly time: Choice<string | null>;
  readonly window?: Choice<string>;
  readonly grace?: Choice<string>;
}

/** A percentage, or `learn`. */
export type Baseline = string;

export interface Reference {
  readonly columns: readonly string[];
  readonly to: string;
  readonly baseline: Baseline;
}

export interface FoundReference extends Choice<Reference> {
  /** The share of orphans seen. */
  readonly rate: number;
}

export interface Key extends Choice<readonly string[] | undefined> {
  /** The share of surplus rows seen. */
  readonly repeats?: number;
}

export interface Draft {
  readonly seen: Seen;
  timing: Timing;
  key: Key;
  /** False where the key serves references only. */
  duplicates?: Choice<Baseline | false>;
  volume?: Choice<false>;
  freshness?: Choice<false>;
  readable?: Choice<{ warn: string; critical: string }>;
  nulls: Map<string, Choice<Baseline>>;
  references: FoundReference[];
  /** Why each column is watched. */
  drift: Map<string, string>;
  /** What was left out, and what a reader should know. */
  readonly remarks: string[];
}

/** The table's entry in a contract. */
export function settingsOf({ timing, key, nulls, references, drift, ...rest }: Draft): object {
  const duplicates = rest.duplicates?.value;
  return {
    static: timing.static,
    time: timing.time.value ?? undefined,
    window: timing.window?.value,
    grace: timing.grace?.value,
    key: key.value,
    duplicates: duplicates && { baseline: duplicates },
    volume: rest.volume?.value,
    freshness: rest.freshness?.value,
    nulls: Object.fromEntries([...nulls].map(([column, { value }]) => [column, value])),
    references: references.map(({ value }) => value),
    drift: [...drift.keys()],
  };
}
