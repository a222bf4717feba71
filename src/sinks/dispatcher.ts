/** Decides who hears of an incident, and when. It only fills queues: the lanes do the sending. */
import type { Logger } from 'pino';
import type { Contract } from '../core/contract/contract.ts';
import type { Lane } from './lane.ts';
import type { Shelf } from './ledger.ts';
import type { Lookout } from './lookout.ts';
import { quietedBy } from './silences.ts';
import type { PagerAlert } from './sink.ts';

/** Why pages wait. An incident that ends meanwhile pages nobody. */
export type Hold = 'backfill' | 'silence' | 'maintenance';

export interface Tracked {
  /** The opening, then the escalations. */
  readonly alerts: PagerAlert[];
  /** Set while the resolve itself waits. */
  resolved?: PagerAlert;
  /** By lane: how many of `alerts` it has been given or has passed over. Absent until it is paged. */
  readonly given: Record<string, number>;
}

export class Dispatcher {
  constructor(
    private readonly contract: Contract,
    readonly incidents: Shelf<Tracked>,
    private readonly lanes: readonly Lane[],
    private readonly lookout: Pick<Lookout, 'beats' | 'silences'>,
    private readonly log: Logger,
  ) {}

  /** `isHistory` makes it wait like backfill, until the pager has read how the incident went on. */
  take(alert: PagerAlert, writtenMs: number, nowMs: number, isHistory = false): void {
    const known = this.incidents.get(alert.incident);
    if (alert.state === 'resolved') {
      if (!known) return;
      known.resolved = alert;
      this.incidents.set(alert.incident, known);
      if (!alert.backfill || !this.isPaged(known)) this.dispatch(known, nowMs);
      return;
    }
    if (known?.alerts.some(({ id }) => id === alert.id)) return;
    const incident = known ?? { alerts: [], given: {} };
    incident.alerts.push(alert);
    this.incidents.set(alert.incident, incident);
    if (!this.lanes.some((lane) => this.routes(lane, alert))) {
      this.log.warn({ incident: alert.incident }, 'no entry of "notify" matches, so nobody is paged');
    }
    const hold = alert.backfill
      ? 'backfill'
      : (this.quiet(incident, writtenMs) ?? this.quiet(incident, nowMs));
    if (hold)
      this.log[hold === 'backfill' ? 'debug' : 'info']({ incident: alert.incident, hold }, 'holding a page');
    else if (!isHistory) this.dispatch(incident, nowMs);
  }

  /** Those whose wait is over. Before dispatching them, read the alerts to their end: one may be resolved. */
  ready(nowMs: number): Tracked[] {
    return [...this.incidents.entries.values()].filter(
      (incident) => this.isWaiting(incident) && !this.holdOf(incident, nowMs),
    );
  }

  holds(nowMs: number): { incident: string; table: string; hold: Hold }[] {
    return [...this.incidents.entries].flatMap(([id, incident]) => {
      const hold = this.isWaiting(incident) && this.holdOf(incident, nowMs);
      return hold ? [{ incident: id, table: incident.alerts[0].table, hold }] : [];
    });
  }

  dispatch(incident: Tracked, nowMs: number): void {
    const { alerts, resolved, given } = incident;
    const [opening] = alerts;
    for (const lane of this.lanes) {
      const wasPaged = given[lane.id] !== undefined;
      // A resolve goes to whoever was paged, whatever the routes and silences say by now.
      const due = resolved ? (wasPaged ? [resolved] : []) : this.due(incident, lane);
      for (const [at, alert] of due.entries()) {
        const isNews =
          alert === resolved ||
          (at === 0 && !wasPaged) ||
          alert.severity > alerts[alerts.indexOf(alert) - 1].severity;
        lane.add({ kind: 'page', id: alert.id, queuedMs: nowMs, alert, opening, isNews });
        given[lane.id] = alerts.length;
      }
    }
    if (resolved) this.incidents.delete(opening.incident);
    else this.incidents.set(opening.incident, incident);
  }

  private isPaged({ given }: Tracked): boolean {
    return Object.keys(given).length > 0;
  }

  private isWaiting(incident: Tracked): boolean {
    return incident.resolved !== undefined || this.lanes.some((lane) => this.due(incident, lane).length > 0);
  }

  private due({ alerts, given }: Tracked, lane: Lane): PagerAlert[] {
    const from = given[lane.id] ?? alerts.findIndex((alert) => this.routes(lane, alert));
    return from < 0 ? [] : alerts.slice(from);
  }

  private routes({ sink }: Lane, alert: PagerAlert): boolean {
    const subjects = alert.tables?.map((table) => ({
      table,
      owner: this.contract.tables.get(table)?.owner ?? null,
    }));
    return (subjects ?? [alert]).some((subject) => sink.takes(subject, alert.severity));
  }

  private holdOf(incident: Tracked, nowMs: number): Hold | undefined {
    const { backfill, table, at } = incident.resolved ?? incident.alerts[incident.alerts.length - 1];
    const throughMs = this.lookout.beats.get(table)?.caughtUpThroughMs ?? -Infinity;
    if (backfill && Date.parse(at) > throughMs) return 'backfill';
    return incident.resolved ? undefined : this.quiet(incident, nowMs);
  }

  /** Only if every check and table of the incident is covered: a silence must not hide a second fault. */
  private quiet({ alerts }: Tracked, atMs: number): Hold | undefined {
    const reasons = alerts.flatMap((alert) =>
      (alert.tables ?? [alert.table]).flatMap((table) =>
        [alert, ...(alert.related ?? [])].map(({ check }) =>
          quietedBy({ table, check }, atMs, this.lookout.silences.values(), this.contract.paging),
        ),
      ),
    );
    return reasons.every(Boolean) ? reasons[0] : undefined;
  }
}
