/** Decides who hears of an incident, and when. It only fills queues: the lanes do the sending. */
import type { Logger } from 'pino';
import type { Contract } from '../core/contract/contract.ts';
import { causesFirst } from '../core/lineage/kinship.ts';
import type { Lane } from './lane.ts';
import type { Shelf } from './ledger.ts';
import type { Lookout } from './lookout.ts';
import { quietedBy } from './silences.ts';
import type { PagerAlert, Symptom } from './sink.ts';
import { type Attachment, Symptoms, withSymptoms } from './symptoms.ts';

/** Why pages wait. An incident that ends meanwhile pages nobody. */
export const HOLDS = ['backfill', 'silence', 'maintenance', 'symptom'] as const;
export type Hold = (typeof HOLDS)[number];

export interface Arrival {
  readonly alert: PagerAlert;
  readonly writtenMs: number;
  /** Makes it wait like backfill, until the pager has read how the incident went on. */
  readonly isHistory?: boolean;
}

export interface Tracked {
  /** The opening, then the escalations. */
  readonly alerts: PagerAlert[];
  readonly writtenMs: number;
  /** By lane: the page that it is attached to. */
  behind?: Record<string, Attachment>;
  /** Set while the resolve itself waits. */
  resolved?: PagerAlert;
  /** By lane: how many of `alerts` it has been given or has passed over. Absent until it is paged. */
  readonly given: Record<string, number>;
}

export class Dispatcher {
  /** Whether a symptom gets time to end after its page has. */
  lingers = true;
  private readonly symptoms: Symptoms;

  constructor(
    private readonly contract: Contract,
    readonly incidents: Shelf<Tracked>,
    private readonly lanes: readonly Lane[],
    private readonly lookout: Pick<Lookout, 'beats' | 'silences'>,
    private readonly log: Logger,
  ) {
    this.symptoms = new Symptoms(contract, incidents);
  }

  /** Alerts that come together are dispatched together, so that a cause leads its page whichever came first. */
  take(arrivals: readonly Arrival[], nowMs: number): void {
    const fresh = new Set<Tracked>();
    for (const arrival of arrivals) {
      const { alert } = arrival;
      const known = this.incidents.get(alert.incident);
      if (alert.state !== 'resolved') {
        const incident = this.track(known, arrival, nowMs);
        if (incident) fresh.add(incident);
      } else if (known) {
        this.dispatch([...fresh], nowMs);
        fresh.clear();
        known.resolved = alert;
        this.incidents.set(alert.incident, known);
        if (!alert.backfill || !this.isPaged(known)) this.dispatch([known], nowMs);
      }
    }
    this.dispatch([...fresh], nowMs);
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

  dispatch(incidents: readonly Tracked[], nowMs: number): void {
    const open = causesFirst(
      this.contract,
      incidents.filter(({ resolved }) => !resolved),
    );
    for (const incident of incidents) if (incident.resolved) this.end(incident, incident.resolved, nowMs);
    for (const lane of open.length > 0 ? this.lanes : []) this.page(open, lane, nowMs);
    for (const incident of open) this.incidents.set(incident.alerts[0].incident, incident);
  }

  /** Gives the incident if it is to be dispatched now. */
  private track(
    known: Tracked | undefined,
    { alert, writtenMs, isHistory }: Arrival,
    nowMs: number,
  ): Tracked | undefined {
    if (known?.alerts.some(({ id }) => id === alert.id)) return undefined;
    const incident = known ?? { alerts: [], writtenMs, given: {} };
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
    return hold || isHistory ? undefined : incident;
  }

  /** A resolve goes to whoever was paged, whatever the routes and silences say by now. */
  private end(incident: Tracked, resolved: PagerAlert, nowMs: number): void {
    for (const lane of this.lanes) {
      if (incident.given[lane.id] !== undefined)
        this.queue(lane, incident, resolved, true, this.symptoms.on(lane), nowMs);
    }
    this.symptoms.release(resolved, nowMs);
    this.incidents.delete(resolved.incident);
  }

  private page(incidents: readonly Tracked[], lane: Lane, nowMs: number): void {
    const leads = new Map(
      [...this.incidents.entries].filter(
        ([id, { given, resolved }]) => given[lane.id] !== undefined && !resolved && !lane.hasRefused(id),
      ),
    );
    const paging = new Set<Tracked>();
    /** For each page that gains symptoms: the last alert that it gains. */
    const joined = new Map<Tracked, PagerAlert>();
    for (const incident of incidents) {
      const { alerts, given } = incident;
      if (this.due(incident, lane).length === 0 || this.isBehind(incident, lane, nowMs)) continue;
      const lead = given[lane.id] === undefined ? this.symptoms.attach(incident, lane, leads) : undefined;
      if (lead) {
        joined.set(lead, alerts[alerts.length - 1]);
        this.log.info({ incident: alerts[0].incident, to: lead.alerts[0].incident }, 'joining a page');
      } else {
        paging.add(incident);
        if (!lane.hasRefused(alerts[0].incident)) leads.set(alerts[0].incident, incident);
      }
    }
    const symptoms = this.symptoms.on(lane);
    for (const incident of paging) {
      const { alerts, given } = incident;
      for (const alert of this.due(incident, lane)) {
        const isNews =
          given[lane.id] === undefined || alert.severity > alerts[alerts.indexOf(alert) - 1].severity;
        this.queue(lane, incident, alert, isNews, symptoms, nowMs);
        given[lane.id] = alerts.length;
      }
    }
    for (const [lead, { id }] of joined) {
      if (paging.has(lead)) continue;
      const last = lead.alerts[lead.given[lane.id] - 1];
      const update = { ...last, id: `${last.incident}/with/${id}`, state: 'escalated' as const };
      this.queue(lane, lead, update, false, symptoms, nowMs);
    }
  }

  private queue(
    lane: Lane,
    { alerts: [opening] }: Tracked,
    given: PagerAlert,
    isNews: boolean,
    all: ReadonlyMap<string, Symptom[]>,
    nowMs: number,
  ): void {
    const alert = withSymptoms(given, all.get(given.incident));
    lane.add({ kind: 'page', id: alert.id, queuedMs: nowMs, alert, opening, isNews });
  }

  private isPaged({ given }: Tracked): boolean {
    return Object.keys(given).length > 0;
  }

  private isWaiting(incident: Tracked): boolean {
    return incident.resolved !== undefined || this.lanes.some((lane) => this.due(incident, lane).length > 0);
  }

  private isBehind(incident: Tracked, lane: Lane, nowMs: number): boolean {
    return this.symptoms.isBehind(incident, lane, nowMs, this.lingers);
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
    if (incident.resolved) return undefined;
    const isSymptom = this.lanes.every(
      (lane) => this.due(incident, lane).length === 0 || this.isBehind(incident, lane, nowMs),
    );
    return isSymptom ? 'symptom' : this.quiet(incident, nowMs);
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
