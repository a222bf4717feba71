/** What the audit log, the releases and a table's standing consist of. Each is one line of JSON. */
import type { CheckResult, OffsetRange, RecordCounts, Severity, Status } from '../../core/events.ts';
import type { Action } from '../../core/policy/actions.ts';
import type { Halt } from '../../core/policy/halt.ts';

export type AuditedTest = Pick<
  CheckResult,
  'check' | 'column' | 'outcome' | 'severity' | 'count' | 'value' | 'reference' | 'detail'
>;

export interface AuditEntry {
  type: 'audit';
  /** From 1, with no gaps. */
  seq: number;
  name: string;
  table: string;
  /** `evaluation`, `incident`, `sealed`, `rolled-back`, or what a person asked for, such as `resume`. */
  kind: string;
  who: string;
  when: string;
  tests: AuditedTest[];
  /** A window's status, an incident's state, or `requested`. */
  result: string;
  /** Particular to the kind. */
  detail: Record<string, unknown>;
  /** The hash of the entry before; 64 zeros for the first. */
  hash_prev: string;
  hash: string;
}

export interface ChainHead {
  readonly seq: number;
  readonly hash: string;
}

export interface FileHash {
  readonly path: string;
  readonly bytes: number;
  readonly sha256: string;
}

/** Consecutive windows that passed. */
export interface Run {
  start: string;
  end: string;
  windows: number;
  counts: RecordCounts;
  offsets: OffsetRange[];
  /** The hash of the table's settings that they passed under. */
  contract: string;
}

export interface Manifest extends Run {
  type: 'manifest';
  name: string;
  table: string;
  /** From 1, with no gaps. */
  release: number;
  topic?: string;
  files?: readonly FileHash[];
  chain: ChainHead;
  /** The `sha256` of the manifest before. */
  previous: string | null;
  sealedAt: string;
  /** The id of the key that signed it. */
  key: string;
  sha256: string;
  signature: string;
}

/** `release` and `manifest` are null for windows that have passed and are not sealed. */
export interface TrustedRelease extends Run, Pick<Manifest, 'files'> {
  release: number | null;
  manifest: string | null;
}

/** What readers and services should do about a table now. */
export interface Standing {
  type: 'standing';
  name: string;
  table: string;
  at: string;
  /** Null before the first verdict. */
  status: Status | null;
  /** The worst that is in force, from S1. */
  severity: Severity | null;
  actions: Action[];
  halted: Halt;
  /** No release is sealed and `trusted` stays, until a person resumes the table. */
  frozen: boolean;
  trusted: TrustedRelease | null;
}
