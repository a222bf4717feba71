/** Incidents as their alerts tell them: all that are open, and the latest that have ended. */
import type { Alert } from '../core/events.ts';
import type { IncidentView } from './model.ts';

const KEPT_ALERTS = 20;

type Logged = Omit<IncidentView, 'commands'>;

export class IncidentLog {
  dropped = 0;
  private readonly open = new Map<string, Logged>();
  /** In the order in which they ended. */
  private readonly ended = new Map<string, Logged>();

  constructor(private readonly keptEnded: number) {}

  add(alert: Alert): void {
    const { incident: id, table } = alert;
    const incident = this.open.get(id) ?? this.ended.get(id) ?? { id, table, alerts: [] };
    const { alerts } = incident;
    if (alert.state !== 'resolved') {
      if (alerts.some((each) => each.id === alert.id)) return;
      if (alert.state === 'opened') alerts.splice(0, +(alerts[0]?.state !== 'escalated'), alert);
      else alerts.splice(Math.min(alerts.length, KEPT_ALERTS - 1), 1, alert);
      if (!incident.resolved) this.open.set(id, incident);
      return;
    }
    // A resolve quotes the opening, which retention may have taken.
    if (!alerts[0] || alerts[0].state === 'escalated') alerts.unshift({ ...alert, state: 'opened' });
    incident.resolved = { at: alert.at, resolution: alert.resolution ?? 'resolved' };
    this.open.delete(id);
    this.ended.set(id, incident);
    if (this.ended.size <= this.keptEnded) return;
    const [oldest] = this.ended.keys();
    this.ended.delete(oldest);
    this.dropped++;
  }

  /** The open ones first, halts before the others, and then the newest first. */
  list(): Logged[] {
    const newest = (a: Logged, b: Logged): number => sinceMsOf(b) - sinceMsOf(a);
    const halts = ({ alerts }: Logged): number => +alerts.some(({ severity }) => severity === 'S3');
    return [
      ...[...this.open.values()].sort((a, b) => halts(b) - halts(a) || newest(a, b)),
      ...[...this.ended.values()].sort(newest),
    ];
  }
}

export function sinceMsOf({ alerts }: Pick<IncidentView, 'alerts'>): number {
  return Date.parse(alerts[0].start);
}
