/**
 * One page for one cause. An incident joins the page that a sink already has for a related one, and waits behind it.
 * It never waits behind a page that the sink was not given, has refused or has seen end.
 */
import type { Contract } from '../core/contract/contract.ts';
import { type Kinship, kinshipOf } from '../core/lineage/kinship.ts';
import { HOUR_MS, MINUTE_MS, SECOND_MS } from '../core/time/zone.ts';
import type { Tracked } from './dispatcher.ts';
import type { Lane } from './lane.ts';
import type { Shelf } from './ledger.ts';
import type { PagerAlert, Symptom } from './sink.ts';

/** How long a symptom has to end after its page has. A child's window closes after its parent's. */
const LINGER_MS = { least: 10 * SECOND_MS, most: HOUR_MS };
const LISTED = 50;

export interface Attachment extends Kinship {
  /** The incident whose page it is on. */
  readonly to: string;
  /** How many of its alerts that accounts for. */
  readonly alerts: number;
  /** Set once that incident has ended: when this one pages, if it is still open. */
  untilMs?: number;
}

export class Symptoms {
  constructor(
    private readonly contract: Contract,
    private readonly incidents: Shelf<Tracked>,
  ) {}

  /** A pager that is about to exit cannot wait to see whether a symptom ends: it gives `lingers` false. */
  isBehind({ alerts, behind }: Tracked, lane: Lane, nowMs: number, lingers: boolean): boolean {
    const attachment = behind?.[lane.id];
    if (attachment?.alerts !== alerts.length || lane.hasRefused(attachment.to)) return false;
    if (attachment.untilMs !== undefined) return lingers && nowMs < attachment.untilMs;
    return this.incidents.get(attachment.to) !== undefined;
  }

  /** Attaches it to the page of one of `leads` or of their symptoms, and gives that lead. */
  attach(incident: Tracked, lane: Lane, leads: ReadonlyMap<string, Tracked>): Tracked | undefined {
    const { alerts } = incident;
    delete incident.behind?.[lane.id];
    // A halt needs a person of its own, and the pager's own alerts are about no one table.
    if (alerts.some(({ severity, tables }) => severity === 'S3' || tables)) return undefined;
    for (const [id, member] of this.incidents.entries) {
      const to = leads.has(id) ? id : member.behind?.[lane.id]?.to;
      const lead = to === undefined ? undefined : leads.get(to);
      const kinship = lead && kinshipOf(this.contract, member, incident);
      if (!kinship || !to) continue;
      incident.behind = { ...incident.behind, [lane.id]: { ...kinship, to, alerts: alerts.length } };
      return lead;
    }
    return undefined;
  }

  /** By the incident whose page they are on. */
  on(lane: Lane): Map<string, Symptom[]> {
    const all = new Map<string, Symptom[]>();
    for (const { alerts, behind, resolved } of this.incidents.entries.values()) {
      const attachment = behind?.[lane.id];
      if (!attachment || resolved) continue;
      const { to, role, why } = attachment;
      const { incident, table, owner, check, column, reason, replay } = alerts[0];
      const list = all.get(to) ?? [];
      list.push({ role, why, incident, table, owner, check, column, reason, replay });
      all.set(to, list);
    }
    return all;
  }

  /** Starts the last wait of those behind an incident that has ended. */
  release({ incident: id, at }: PagerAlert, nowMs: number): void {
    for (const [key, incident] of this.incidents.entries) {
      const { alerts, behind = {} } = incident;
      for (const attachment of Object.values(behind).filter(({ to }) => to === id)) {
        const table = this.contract.tables.get(alerts[0].table);
        const closesMs = table && !table.static ? table.grid.sizeMs + table.rules.graceMs : 0;
        const waitMs = Date.parse(at) + closesMs + MINUTE_MS - nowMs;
        attachment.untilMs = nowMs + Math.min(LINGER_MS.most, Math.max(LINGER_MS.least, waitMs));
        this.incidents.set(key, incident);
      }
    }
  }
}

export function withSymptoms(alert: PagerAlert, all: readonly Symptom[] | undefined): PagerAlert {
  if (!all) return alert;
  const symptoms = [...all].sort((a, b) => +(b.role === 'cause') - +(a.role === 'cause')).slice(0, LISTED);
  return { ...alert, symptoms, symptomsTotal: all.length };
}
