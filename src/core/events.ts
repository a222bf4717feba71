/** Everything the product publishes or prints as JSON. Times are ISO 8601 in UTC; offsets are strings. */

export type Outcome = 'ok' | 'warn' | 'critical' | 'unknown';
export const STATUSES = ['OK', 'WARN', 'CRITICAL', 'QUARANTINED'] as const;
export type Status = (typeof STATUSES)[number];

/** S0 is only shown, S1 goes to the digest, S2 pages and quarantines, and S3 also halts publication. */
export const SEVERITIES = ['S0', 'S1', 'S2', 'S3'] as const;
export type Severity = (typeof SEVERITIES)[number];

export interface CheckResult {
  check: string;
  /** A composite key is joined by commas. Absent for a check on the whole table. */
  column?: string;
  /** `count` and `value` describe this window alone, also when the outcome rests on pooled windows. */
  count: number;
  value: number | null;
  reference: number | null;
  outcome: Outcome;
  /** What a failure counts as, where the contract declares it. S0 leaves the window's status alone. */
  severity?: Severity;
  reason: string;
  /** Further figures, particular to the check. */
  detail?: Record<string, number>;
  bands?: Bands;
  buckets?: BucketChart;
  /** Only while the check is still learning. */
  warmup?: Warmup;
  /** The condition that limits it to some rows, and the columns that split it. */
  where?: string;
  by?: string[];
  /** Up to 10 of the segments that fired, worst first. The figures above are the whole window's. */
  segments?: SegmentResult[];
}

export interface SegmentResult extends Pick<CheckResult, 'count' | 'value' | 'reference' | 'outcome'> {
  /** Such as `region=north, type=shop`. */
  segment: string;
}

/** Each is [low, high] in the unit of `value`. */
export interface Bands {
  /** What a window of this size shows as noise. Absent until that is known. */
  expected?: number[];
  /** A value outside these passes the threshold. */
  warn: number[];
  critical: number[];
}

/** Shares are those of the numeric buckets (low, high], then of `categories`, then of everything else. */
export interface BucketChart {
  edges: number[];
  categories: string[];
  reference: number[];
  current: number[];
}

export interface Warmup {
  have: number;
  need: number;
  /** Such as "days". */
  unit: string;
}

/** Both ends are included. For files, `partition` numbers the table's files and offsets are lines. */
export interface OffsetRange {
  partition: number;
  from: string;
  to: string;
}

/** Records read = the sum of these five. */
export interface RecordCounts {
  rows: number;
  late: number;
  badTime: number;
  undecodable: number;
  tombstones: number;
}

export interface Verdict extends RecordCounts {
  type: 'verdict';
  id: string;
  /** The contract's name. */
  name: string;
  table: string;
  start: string;
  end: string;
  /** 0 at first. The highest revision of a window stands. */
  revision: number;
  /** A static table has no windows: its `start` and `end` are both the epoch. */
  static?: true;
  status: Status;
  /** The worst among the checks that fired. */
  severity?: Severity;
  /** With a policy card: the actions that are in force. */
  actions?: string[];
  checks: CheckResult[];
  offsets: OffsetRange[];
}

interface TableEvent {
  id: string;
  name: string;
  table: string;
  topic: string;
  owner: string | null;
  /** The window that the event is about. */
  start: string;
  end: string;
  offsets: OffsetRange[];
  /** Written before the table had caught up with its topic. */
  backfill: boolean;
}

/** On `alert`. A resolve quotes the window that opened the incident. */
export interface Alert
  extends TableEvent,
    Pick<CheckResult, 'check' | 'column' | 'value' | 'reference' | 'reason'> {
  type: 'alert';
  incident: string;
  state: 'opened' | 'escalated' | 'resolved';
  severity: 'S2' | 'S3';
  /** When it happened: the end of the window that decided it, or the clock if none did. */
  at: string;
  where?: string;
  /** The segments and the partitions that account for it. Absent if it is spread evenly. */
  segments?: string[];
  partitions?: number[];
  /** Up to 5 records to look at. */
  examples?: { partition: number; offset: string }[];
  /** The other checks that broke in the same window, and share the incident. */
  related?: { check: string; column?: string }[];
  /** What the table reaches in the lineage: the nearest 50, nearest first, and how many there are. */
  downstream?: Downstream[];
  downstreamTotal?: number;
  /** Why a resolved incident ended. */
  resolution?: string;
  /** A command that judges the window again. */
  replay: string;
}

export interface Downstream {
  name: string;
  kind: 'job' | 'table' | 'report' | 'model';
  /** Edges on the shortest path. */
  distance: number;
  owner?: string;
}

/** On `topic_quarantine`: CRITICAL windows, halts, clearings, undecodable records, and what became of held rows. */
export interface QuarantineEvent extends TableEvent {
  type: 'quarantine';
  action: 'quarantined' | 'cleared' | 'undecodable' | 'released' | 'discarded' | 'halted' | 'resumed';
  reason: string;
  /** The incidents behind it. */
  incidents: string[];
  /** For `undecodable`: the first few records of each partition. `offsets` covers them all. */
  records?: { partition: number; offset: string; reason: string }[];
}

/** Something about the feed or the checker that no verdict shows, such as offsets lost to retention. */
export interface Notice {
  type: 'notice';
  id: string;
  name: string;
  table: string;
  code: string;
  message: string;
}

export type SentinelEvent = Verdict | Alert | QuarantineEvent | Notice;

export interface TableSummary extends RecordCounts {
  table: string;
  /** Records read = the five counts + `pending`. */
  read: number;
  /** Read, in windows that are still open. */
  pending: number;
  windows: number;
  statuses: Record<Status, number>;
}

/** The last line of `check` and `run`. It covers this call only. */
export interface Summary {
  type: 'summary';
  tables: TableSummary[];
  /** Incidents opened. */
  incidents: number;
  /** Whether any window or alert was CRITICAL. */
  critical: boolean;
}

/** For a progress display. Calls can be very frequent. */
export interface Progress {
  /** Such as "reading flights". */
  task: string;
  done: number;
  total?: number;
  unit: 'rows' | 'bytes' | 'windows' | 'trials';
}
