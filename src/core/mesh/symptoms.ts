/** What kind of change a feed has had, going by its verdicts. */
import type { CheckResult, Verdict } from '../events.ts';
import type { ChangeType, Symptom } from './results.ts';

/** A stale feed also loses rows, and one that loses rows also drifts, so the first that applies names the change. */
const PRECEDENCE = ['freshness lag', 'join coverage drop', 'scale shift'] as const;
export const SEEN_IN_HOLDOUT = 'holdout';

function changeSeenBy({ check, value, reference }: CheckResult): Symptom['change'] | undefined {
  if (check === 'freshness') return 'freshness lag';
  if (/^(drift|mean|outlier\.drift)$/.test(check)) return 'scale shift';
  const fewer = check === 'volume' && (value ?? 0) < (reference ?? 0);
  return fewer || /^(nulls|orphans|completeness|missing\.|schema\.foreign_key)/.test(check)
    ? 'join coverage drop'
    : undefined;
}

/** Keeps the latest finding of each check on each feed. A feed is a table, or a column of one. */
export class SymptomLog {
  private readonly latest = new Map<string, { end: string; symptom: Symptom }>();

  constructor(private readonly feeds: readonly string[]) {}

  add({ table, end, checks }: Verdict): void {
    for (const result of checks) {
      const { check, column, outcome, reason } = result;
      const change = outcome === 'warn' || outcome === 'critical' ? changeSeenBy(result) : undefined;
      const feed = [`${table}.${column}`, table, column].find((name) => name && this.feeds.includes(name));
      if (!change || !feed) continue;
      const key = JSON.stringify([feed, check]);
      if (end >= (this.latest.get(key)?.end ?? ''))
        this.latest.set(key, { end, symptom: { feed, change, source: check, reason } });
    }
  }

  /** From the windows that end after `sinceMs`. */
  symptoms(sinceMs: number): Symptom[] {
    return [...this.latest.values()]
      .filter(({ end }) => Date.parse(end) > sinceMs)
      .map(({ symptom }) => symptom);
  }
}

function chiefOf(feed: string, symptoms: readonly Symptom[]): Symptom | undefined {
  return PRECEDENCE.flatMap((change) =>
    symptoms.filter((each) => each.feed === feed && each.change === change),
  )[0];
}

/** The chief symptom of the one feed whose checks fired, if there is just one. */
export function loneSuspect(symptoms: readonly Symptom[], orHoldout = false): Symptom | undefined {
  const judged = symptoms.filter(({ source }) => orHoldout || source !== SEEN_IN_HOLDOUT);
  const feeds = new Set(judged.map(({ feed }) => feed));
  return feeds.size === 1 ? chiefOf(judged[0].feed, judged) : undefined;
}

/** Isolated when the culprits that show a change all show the same one. */
export function changeTypeOf(culprits: readonly string[], symptoms: readonly Symptom[]): ChangeType {
  const changes = new Set(culprits.flatMap((feed) => chiefOf(feed, symptoms)?.change ?? []));
  return changes.size === 1 ? [...changes][0] : 'not isolated';
}
