/** What the browser is given, by the server or inside a report. All of it is plain JSON. */
import type { Alert, RecordCounts, Status } from '../core/events.ts';
import type { Edge, LineageNode } from '../core/lineage/graph.ts';

/** Windows of one length, end to end. Each character of `marks` is a place in STATUSES. */
export interface Strip {
  startMs: number;
  stepMs: number;
  marks: string;
}

/** About a hundred verdicts of a table. They are fetched only when the table is opened. */
export interface PageView {
  key: string;
  /** Changes whenever its verdicts do. */
  version: string;
  strips: Strip[];
}

export interface Period {
  startMs: number;
  endMs: number;
}

export interface HeldView extends Period {
  status: Status | 'UNJUDGED';
  rows: number;
}

export interface GateView {
  passed: number;
  held: number;
  discarded: number;
  windows: HeldView[];
}

export interface TableView {
  name: string;
  owner: string | null;
  static: boolean;
  /** Null before its first verdict. */
  status: Status | null;
  /** The last OK or WARN window before its open incidents. */
  trusted: Period | null;
  counts: RecordCounts;
  /** Records read or produced, where something other than the verdicts has counted them. */
  read?: number;
  /** The topic that its passed rows go to, if it has a gate. */
  cleanTopic?: string;
  gate?: GateView;
  /** Offsets that the checker has yet to read, when it has been behind for a while. */
  behind?: number;
  /** In order of time. */
  pages: PageView[];
}

export interface IncidentView {
  id: string;
  table: string;
  /** Its opening first, then its escalations. */
  alerts: Alert[];
  resolved?: { at: string; resolution: string };
  commands: (readonly [label: string, command: string])[];
}

/** A command's own results, as a table of text. */
export interface Sheet {
  title: string;
  note?: string;
  columns: string[];
  rows: (string | number)[][];
  /** Lines to copy. */
  code?: string;
}

export interface Live {
  /** False until the topics have been read to their ends once. */
  ready: boolean;
  /** Why it cannot read them now. */
  fault: string | null;
  /** Running checkers. Null where none is expected. */
  checkers: number | null;
  canAct: boolean;
}

export interface Overview {
  name: string;
  timezone: string;
  /** Present on the dashboard. */
  live?: Live;
  /** Present in a report. */
  report?: { command: string; writtenAt: string };
  tables: TableView[];
  /** The open ones first, then the newest first. */
  incidents: IncidentView[];
  lineage: { nodes: LineageNode[]; edges: Edge[] };
  sheets: Sheet[];
  /** What was left out to stay within bounds, or could not be read. */
  omitted: { windows: number; incidents: number; unreadable: number };
}

/** Inside a report. Pages are gzipped JSON Lines in base64, under "table/key". */
export interface Embedded {
  overview: Overview;
  pages: Record<string, string>;
}

export interface Decision {
  table: string;
  who: string;
  why: string;
  /** The starts of held windows. Without them, the table is cleared. */
  windows?: string[];
  discard?: boolean;
  dryRun?: boolean;
}

export interface DecisionOutcome {
  incidents: string[];
  windows: { rows: number }[];
  overtaking: number;
  state: 'dry run' | 'nothing to do' | 'done' | 'queued';
}
