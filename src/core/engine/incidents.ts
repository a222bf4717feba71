/** A table's open incidents. While it has one, it is quarantined. */
import type { Alert, CheckResult, OffsetRange, QuarantineEvent } from '../events.ts';
import type { Clearing } from './decisions.ts';

/** The window, or the moment, that events are being written about. */
export interface Occasion {
  /** Unique within the contract's name, and the same on every run. */
  readonly id: string;
  readonly at: string;
  readonly start: string;
  readonly end: string;
  readonly offsets: OffsetRange[];
}

/** What every event of a table carries. */
export type Stamp = Pick<Alert, 'name' | 'table' | 'topic' | 'owner' | 'backfill'>;

export interface Voice {
  readonly stamp: Stamp;
  replayCommand(start: string, end: string): string;
}

export interface Judged {
  readonly id: string;
  readonly family: string;
  readonly result: CheckResult;
}

export interface Incident {
  readonly id: string;
  readonly family: string;
  readonly opening: { readonly result: CheckResult; readonly occasion: Occasion };
  /** The checks that have been critical in it, and how many times running each has said ok since. */
  culprits: { id: string; okStreak: number }[];
}

export class Incidents {
  constructor(readonly open: Incident[]) {}

  /** Opens an incident for each family with a critical check, or adds the check to the one that is open. */
  raise(judged: readonly Judged[], occasion: Occasion, voice: Voice): Alert[] {
    const critical = judged.filter(({ result }) => result.outcome === 'critical');
    return [...new Set(critical.map(({ family }) => family))].flatMap((family) => {
      let incident = this.open.find((each) => each.family === family);
      const fresh = critical.filter(
        (check) => check.family === family && !incident?.culprits.some(({ id }) => id === check.id),
      );
      if (fresh.length === 0) return [];
      const { result } = fresh.reduce((a, b) => (excessOf(b.result) > excessOf(a.result) ? b : a));
      const state = incident ? 'escalated' : 'opened';
      if (!incident) {
        incident = { id: `${occasion.id}/${family}`, family, opening: { result, occasion }, culprits: [] };
        this.open.push(incident);
      }
      incident.culprits.push(...fresh.map(({ id }) => ({ id, okStreak: 0 })));
      return [alertOf(incident, state, { result, occasion }, occasion, voice)];
    });
  }

  /** An `unknown` neither lengthens nor breaks a run of healthy windows. */
  recover(
    judged: readonly Judged[],
    clearAfter: number,
    occasion: Occasion,
    voice: Voice,
  ): (Alert | QuarantineEvent)[] {
    const resolutions = new Map<Incident, string>();
    for (const incident of this.open) {
      // A silence can open an incident while earlier windows are still open. They say nothing of its end.
      if (occasion.start < occasion.end && occasion.end <= incident.opening.occasion.start) continue;
      incident.culprits = incident.culprits.filter((culprit) => {
        const outcome = judged.find(({ id }) => id === culprit.id)?.result.outcome;
        if (outcome !== 'unknown') culprit.okStreak = outcome === 'ok' ? culprit.okStreak + 1 : 0;
        return outcome !== undefined;
      });
      if (incident.culprits.length === 0) {
        resolutions.set(incident, 'its check is no longer in the contract');
      } else if (incident.culprits.every(({ okStreak }) => okStreak >= clearAfter)) {
        resolutions.set(incident, clearAfter === 1 ? 'healthy again' : `healthy ${clearAfter} times running`);
      }
    }
    return this.resolve(resolutions, occasion, voice);
  }

  clear({ who, why, incidents }: Clearing, occasion: Occasion, voice: Voice): (Alert | QuarantineEvent)[] {
    const seen = this.open.filter(({ id }) => incidents?.includes(id) ?? true);
    return this.resolve(
      new Map(seen.map((incident) => [incident, `cleared by ${who}: ${why}`])),
      occasion,
      voice,
    );
  }

  quarantine(
    action: QuarantineEvent['action'],
    reason: string,
    occasion: Occasion,
    voice: Voice,
  ): QuarantineEvent {
    const { id, start, end, offsets } = occasion;
    const incidents = this.open.map((incident) => incident.id);
    return {
      type: 'quarantine',
      id: `${id}/${action}`,
      ...voice.stamp,
      action,
      start,
      end,
      reason,
      incidents,
      offsets,
    };
  }

  private resolve(
    resolutions: Map<Incident, string>,
    occasion: Occasion,
    voice: Voice,
  ): (Alert | QuarantineEvent)[] {
    if (resolutions.size === 0) return [];
    const cleared = this.quarantine('cleared', [...resolutions.values()][0], occasion, voice);
    const alerts = [...resolutions].map(([incident, resolution]) => {
      this.open.splice(this.open.indexOf(incident), 1);
      return { ...alertOf(incident, 'resolved', incident.opening, occasion, voice), resolution };
    });
    return this.open.length === 0 ? [...alerts, cleared] : alerts;
  }
}

function excessOf({ value, reference }: CheckResult): number {
  return Math.abs((value ?? 0) - (reference ?? 0));
}

function alertOf(
  incident: Incident,
  state: Alert['state'],
  about: Incident['opening'],
  now: Occasion,
  voice: Voice,
): Alert {
  const { check, column, value, reference, reason } = about.result;
  const { start, end, offsets } = about.occasion;
  return {
    type: 'alert',
    id: `${now.id}/${incident.family}/${state}`,
    ...voice.stamp,
    incident: incident.id,
    state,
    severity: 'S2',
    at: now.at,
    check,
    ...(column === undefined ? {} : { column }),
    value,
    reference,
    reason,
    start,
    end,
    offsets,
    replay: voice.replayCommand(start, end),
  };
}
