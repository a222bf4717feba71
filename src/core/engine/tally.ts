import type { SentinelEvent, Summary, TableSummary } from '../events.ts';
import { addCounts, noRecords, recordsIn } from './open-window.ts';

/** Adds up what one call has published. */
export class Tally {
  private readonly tables = new Map<string, TableSummary>();
  private incidents = 0;
  private critical = false;

  add(event: SentinelEvent): void {
    if (event.type === 'alert' && event.state !== 'resolved') {
      this.incidents += +(event.state === 'opened');
      this.critical = true;
    }
    if (event.type !== 'verdict') return;
    // A revision of a static table replaces the one before.
    if (event.static) this.tables.delete(event.table);
    const table = this.tableOf(event.table);
    addCounts(table, event);
    if (event.static) table.read = recordsIn(event);
    table.windows++;
    table.statuses[event.status]++;
    this.critical ||= event.status === 'CRITICAL';
  }

  /** For an engine that starts now: takes its tie-outs, which count from zero. */
  track(name: string): (tieOut: { read: number; pending: number }) => void {
    const judgedBefore = recordsIn(this.tableOf(name));
    return ({ read, pending }) => {
      Object.assign(this.tableOf(name), { read: judgedBefore + read, pending });
    };
  }

  summary(order: Iterable<string>): Summary {
    const tables = [...order].flatMap((name) => this.tables.get(name) ?? []);
    return { type: 'summary', tables, incidents: this.incidents, critical: this.critical };
  }

  private tableOf(name: string): TableSummary {
    const statuses = { OK: 0, WARN: 0, CRITICAL: 0, QUARANTINED: 0 };
    const table = this.tables.get(name) ?? {
      table: name,
      read: 0,
      ...noRecords(),
      pending: 0,
      windows: 0,
      statuses,
    };
    this.tables.set(name, table);
    return table;
  }
}
