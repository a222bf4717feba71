import { bookedWindowMs, judgedSpan } from './booking.ts';
import { covers, type Incident, type Span } from './incidents.ts';
import type { Lot } from './lots.ts';
import { BUCKETS, type DriftReferences } from './reference.ts';
import type { Settings } from './settings.ts';
import { byTable, expectedRows, TABLES, type TableName } from './tables.ts';

/** What the generator wrote, counted as it wrote it. */
export class Tally {
  rows = 0;
  copies = 0;
  orphans = 0;
  readonly nulls = [0, 0];
  readonly buckets = new Array<number>(BUCKETS).fill(0);
}

export interface LedgerEntry extends Incident {
  /** Its span, stretched to the window that takes its rows when an outage holds them. */
  readonly judged: Span;
  /** Whether the rows written for those windows pass the WARN threshold of its check. */
  readonly passesThreshold: boolean;
}

/** The documented defaults, kept apart from the checker's own so that a wrong one shows as a miss. */
const WARN = { nulls: 0.05, duplicates: 0.001, orphans: 0.002, drift: 0.1 };
const PSI_FLOOR = 1e-4;

/** What was injected and produced. It is complete once the ticks have run out. */
export class Ledger {
  readonly rows = byTable(() => 0);
  private readonly entries: { incident: Incident; judged: Span; tally: Tally }[];

  constructor(
    private readonly settings: Settings,
    incidents: readonly Incident[],
    private readonly references: DriftReferences,
  ) {
    this.entries = incidents.map((incident) => ({
      incident,
      // Late rows count towards neither volume nor freshness.
      judged: countsLateRows(incident.check)
        ? judgedSpan(settings, incidents, incident.table, incident)
        : incident,
      tally: new Tally(),
    }));
  }

  get incidents(): LedgerEntry[] {
    return this.entries.map(({ incident, judged: { startMs, endMs }, tally }) => ({
      ...incident,
      judged: { startMs, endMs },
      passesThreshold: this.passes(incident, tally),
    }));
  }

  /** The tallies to which a lot's rows belong: none at all in a healthy window. */
  talliesFor({ table, windowStartMs, faults }: Lot): Tally[] {
    const bookedMs = bookedWindowMs(this.settings, windowStartMs, faults.outage);
    return this.entries
      .filter(({ incident, judged }) => incident.table === table && covers(judged, bookedMs))
      .filter(({ incident }) => bookedMs === windowStartMs || countsLateRows(incident.check))
      .map(({ tally }) => tally);
  }

  private passes(incident: Incident, tally: Tally): boolean {
    switch (incident.kind) {
      case 'partial':
        // With every row held past its window, there is no load to measure.
        return (
          tally.rows > 0 && Math.abs(tally.rows / this.expectedOver(incident) - 1) > this.settings.volumeWarn
        );
      case 'schema': {
        const { nulls } = TABLES[incident.table];
        const index = nulls.findIndex(({ column }) => column === incident.column);
        return tally.nulls[index] / tally.rows - nulls[index].rate > WARN.nulls;
      }
      case 'double':
        return tally.copies / tally.rows > WARN.duplicates;
      case 'outage':
        return true;
      case 'price':
        return this.psi(incident.table, tally.buckets) > WARN.drift;
      case 'orphans':
        return tally.orphans / (tally.rows - tally.nulls[0]) > WARN.orphans;
    }
  }

  private expectedOver({ table, startMs, endMs }: Incident): number {
    let rows = 0;
    for (let at = startMs; at < endMs; at += this.settings.windowMs)
      rows += expectedRows(this.settings, table, at);
    return rows;
  }

  private psi(table: TableName, counts: readonly number[]): number {
    const total = counts.reduce((sum, count) => sum + count);
    return (this.references[table]?.shares ?? []).reduce((sum, expected, bucket) => {
      const seen = Math.max(counts[bucket] / total, PSI_FLOOR);
      return sum + (seen - expected) * Math.log(seen / expected);
    }, 0);
  }
}

export function countsLateRows(check: string): boolean {
  return check !== 'volume' && check !== 'freshness';
}
