/** A table's open incidents. While it has one, it is quarantined. */
import { type Account, accountOf, joinColumns } from '../blame/account.ts';
import type { Blame } from '../blame/faults.ts';
import type { Alert, CheckResult, OffsetRange, QuarantineEvent } from '../events.ts';
import type { Reach } from '../lineage/impact.ts';
import { type Halt, haltInWords, joinHalts } from '../policy/halt.ts';
import { valueForAlert } from '../policy/row-values.ts';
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
  readonly showValues?: ReadonlySet<string>;
  /** S3 halts only the partitions at fault. */
  readonly haltsPartitions?: boolean;
  replayCommand(start: string, end: string): string;
  reach?(): Reach;
}

export interface Judged {
  readonly id: string;
  readonly family: string;
  readonly result: CheckResult;
  readonly partitions?: readonly number[];
  readonly blame?: Blame;
}

export interface Incident {
  readonly id: string;
  readonly family: string;
  readonly opening: { readonly result: CheckResult; readonly occasion: Occasion; readonly account: Account };
  /** The checks that have been critical in it, and how many times running each has said ok since. */
  culprits: { id: string; okStreak: number }[];
  /** Set once it has reached S3. Then only a person's `resume` ends it. */
  halt?: Halt;
}

export class Incidents {
  constructor(readonly open: Incident[]) {}

  get halted(): Halt {
    return joinHalts(this.open.map(({ halt }) => halt ?? []));
  }

  /** Opens an incident for each family with a critical check, or adds the check to the one that is open. */
  raise(judged: readonly Judged[], occasion: Occasion, voice: Voice): (Alert | QuarantineEvent)[] {
    const failed = judged.filter(({ result }) => result.outcome === 'critical');
    if (failed.length === 0) return [];
    const critical = joinColumns(failed, this.open);
    const before = String(this.halted);
    const alerts = [...new Set(critical.map(({ family }) => family))].flatMap((family) =>
      this.raiseFamily(
        critical.filter((check) => check.family === family),
        occasion,
        voice,
      ),
    );
    if (String(this.halted) === before) return alerts;
    const reason = `publication is halted on ${haltInWords(this.halted)} until "sentinel resume"`;
    return [...alerts, this.quarantine('halted', reason, occasion, voice)];
  }

  private raiseFamily(critical: readonly Judged[], occasion: Occasion, voice: Voice): Alert[] {
    const [{ family }] = critical;
    let incident = this.open.find((each) => each.family === family);
    const fresh = critical.filter((check) => !incident?.culprits.some(({ id }) => id === check.id));
    const halting = critical.filter(({ result }) => result.severity === 'S3');
    // Reaching S3 pages again, also for a check that is in the incident already.
    const news = halting.length > 0 && !incident?.halt ? halting : fresh;
    const quoted = news.reduce(
      (a, b) => (excessOf(b.result) > excessOf(a.result) ? b : a),
      news[0] ?? critical[0],
    );
    const about = { result: quoted.result, occasion, account: accountOf(quoted, critical, occasion) };
    const state = incident ? 'escalated' : 'opened';
    if (!incident) {
      incident = { id: `${occasion.id}/${family}`, family, opening: about, culprits: [] };
      this.open.push(incident);
    }
    incident.culprits.push(...fresh.map(({ id }) => ({ id, okStreak: 0 })));
    if (halting.length > 0)
      incident.halt = joinHalts([
        incident.halt ?? [],
        ...halting.map((each) => haltOf(each, occasion, voice)),
      ]);
    return news.length > 0 ? [alertOf(incident, state, about, occasion, voice)] : [];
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
      if (incident.halt) continue;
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

  clear(
    { who, why, incidents, resumes = false }: Clearing,
    occasion: Occasion,
    voice: Voice,
  ): (Alert | QuarantineEvent)[] {
    const seen = this.open.filter(
      ({ id, halt }) => (incidents?.includes(id) ?? true) && (halt !== undefined) === resumes,
    );
    const reason = `${resumes ? 'resumed' : 'cleared'} by ${who}: ${why}`;
    const resumed = resumes && seen.length > 0 ? [this.quarantine('resumed', reason, occasion, voice)] : [];
    return [
      ...resumed,
      ...this.resolve(new Map(seen.map((incident) => [incident, reason])), occasion, voice),
    ];
  }

  /** Takes checks out of their incidents, and ends those that have no other. */
  acquit(
    ids: readonly string[],
    resolution: string,
    occasion: Occasion,
    voice: Voice,
  ): (Alert | QuarantineEvent)[] {
    const open = this.open.filter(({ halt }) => !halt);
    for (const incident of open) incident.culprits = incident.culprits.filter(({ id }) => !ids.includes(id));
    const ended = open.filter(({ culprits }) => culprits.length === 0);
    return this.resolve(new Map(ended.map((incident) => [incident, resolution])), occasion, voice);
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

/** A check that cannot tell which partitions are at fault blames all that have rows in the window. */
function haltOf(check: Judged, { offsets }: Occasion, { haltsPartitions }: Voice): Halt {
  const partitions = check.partitions ?? check.blame?.partitions;
  const blamed = partitions?.length ? partitions : offsets.map(({ partition }) => partition);
  return haltsPartitions && blamed.length > 0 ? blamed : 'all';
}

function excessOf({ value, reference }: CheckResult): number {
  return Math.abs((value ?? 0) - (reference ?? 0));
}

export function alertOf(
  incident: Incident,
  state: Alert['state'],
  about: Incident['opening'],
  now: Occasion,
  voice: Voice,
): Alert {
  const { check, column, reference, reason } = about.result;
  const { start, end, offsets } = about.occasion;
  return {
    type: 'alert',
    id: `${now.id}/${incident.family}/${state}`,
    ...voice.stamp,
    incident: incident.id,
    state,
    severity: incident.halt ? 'S3' : 'S2',
    at: now.at,
    check,
    ...(column === undefined ? {} : { column }),
    value: valueForAlert(about.result, voice.showValues),
    reference,
    reason,
    start,
    end,
    offsets,
    ...about.account,
    ...voice.reach?.(),
    replay: voice.replayCommand(start, end),
  };
}
