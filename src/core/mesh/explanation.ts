/** Which feeds made a metric fall. A degraded feed is as it is now, and the others have their baselines. */
import { attribute, type Sampling, type Shares } from './attribution.ts';
import { byFeed, everyOf, type Inquiry, only, type Scoreboard, sumOf, unionOf } from './game.ts';
import { EXACT_SCORES, floorBetween, floorSourceOf, type Resolution } from './noise.ts';
import type { Attribution, Explanation, Symptom } from './results.ts';
import type { Estimate } from './sampling.ts';
import type { Structure } from './structure.ts';
import { changeTypeOf, loneSuspect } from './symptoms.ts';

export const RANKINGS = ['shapley', 'asymmetric', 'owen'] as const;

export interface ExplainSettings extends Resolution, Sampling {
  /** The metric is an error or a loss. */
  readonly lowerIsBetter?: boolean;
  /** Attribute the fall even when the verdicts would settle it. */
  readonly full?: boolean;
  /** The values that choose the culprits. Default: shapley. */
  readonly rankBy?: (typeof RANKINGS)[number];
}

export interface Case {
  readonly feeds: readonly string[];
  readonly structure: Structure;
  readonly symptoms: readonly Symptom[];
  /** The baselines are earlier values, which cannot stand in for what a stale feed never sent. */
  readonly fromEarlier?: boolean;
}

export type Diagnosis = Omit<Explanation, 'type' | 'at' | 'retrain' | 'retrainRecommended'>;
type Findings = Pick<Diagnosis, 'method' | 'culprits'> & Partial<Diagnosis>;

/** A suspect settles the case if it alone causes this share of the fall, and restoring it takes as much back. */
const SETTLES = 0.9;
/** The culprits are the fewest feeds with this share of the harm, and any nearly as harmful as the last of them. */
const COVERS = 0.8;
const NEARLY = 0.75;

export function impactOf(baseline: number, current: number, { lowerIsBetter }: ExplainSettings): number {
  return lowerIsBetter ? current - baseline : baseline - current;
}

/** With no model to score. Undefined unless the verdicts point at one feed. */
export function settleByVerdicts(given: Case): Diagnosis | undefined {
  const suspect = loneSuspect(given.symptoms);
  const caveats = ['No model was scored, so this rests on the verdicts alone.'];
  return suspect && diagnosisOf(given, { method: 'verdicts', culprits: [suspect.feed], caveats });
}

export function* diagnose(board: Scoreboard, given: Case, settings: ExplainSettings): Inquiry<Diagnosis> {
  const findings = yield* investigate(board, given, settings);
  const [baseline, current] = [board.get(0n), board.get(everyOf(given.feeds.length))];
  const exact = floorSourceOf(settings, baseline) === 'rounding';
  return diagnosisOf(given, {
    ...findings,
    baseline: baseline.value,
    current: current.value,
    impact: impactOf(baseline.value, current.value, settings),
    rows: baseline.rows,
    scored: board.size,
    caveats: [...(findings.caveats ?? []), ...(exact ? [EXACT_SCORES] : [])],
  });
}

function diagnosisOf({ feeds, symptoms }: Case, findings: Findings): Diagnosis {
  const culpritChangeType = changeTypeOf(findings.culprits, symptoms);
  return {
    feeds: [...feeds],
    scored: 0,
    caveats: [],
    ...findings,
    culpritChangeType,
    symptoms: [...symptoms],
  };
}

function* investigate(board: Scoreboard, given: Case, settings: ExplainSettings): Inquiry<Findings> {
  const { feeds, structure, symptoms } = given;
  const all = everyOf(feeds.length);
  const suspect = settings.full ? undefined : loneSuspect(symptoms);
  const alone = suspect ? only(feeds.indexOf(suspect.feed)) : 0n;
  yield* board.need([0n, all, alone, all ^ alone]);
  const [baseline, current] = [board.get(0n), board.get(all)];
  const fell = impactOf(baseline.value, current.value, settings) > floorBetween(settings, baseline, current);
  const shareOf = (from: bigint, to: bigint): number => board.change(from, to) / board.change(0n, all);

  if (suspect && fell && Math.min(shareOf(0n, alone), shareOf(all ^ alone, all)) >= SETTLES)
    return { method: 'verdicts', culprits: [suspect.feed], recovered: shareOf(all ^ alone, all) };
  const stale = loneSuspect(symptoms, true);
  if (!fell && given.fromEarlier && stale?.change === 'freshness lag') {
    const caveat = `${stale.feed} is stale, and earlier values cannot show what that costs. Give a backfill with --baseline to measure it.`;
    return { method: 'verdicts', culprits: [stale.feed], caveats: [caveat] };
  }

  const shares = yield* attribute(board, structure, settings);
  if (!fell) return { ...worded(shares, given), culprits: [] };
  const culprits = culpritsOf(shares[settings.rankBy ?? 'shapley'] ?? shares.shapley, settings);
  const restored = all ^ unionOf(culprits);
  yield* board.need([restored]);
  const recovered = shareOf(restored, all);
  return { ...worded(shares, given), culprits: culprits.map((feed) => feeds[feed]), recovered };
}

function culpritsOf({ values, errors }: Estimate, settings: ExplainSettings): number[] {
  const harmful = values
    .map((value, feed) => ({ feed, harm: impactOf(0, value, settings), error: errors?.[feed] ?? 0 }))
    .filter(({ harm, error }) => harm > error)
    .sort((a, b) => b.harm - a.harm);
  let left = COVERS * sumOf(harmful.map(({ harm }) => harm));
  const last = harmful.find(({ harm }) => {
    left -= harm;
    return left <= 0;
  });
  return harmful.filter(({ harm }) => harm >= NEARLY * (last?.harm ?? 0)).map(({ feed }) => feed);
}

function worded({ method, shapley, asymmetric, owen, setAside }: Shares, { feeds, structure }: Case) {
  const named = ({ values, errors }: Estimate): Attribution => ({
    values: byFeed(feeds, values),
    errors: errors && byFeed(feeds, errors),
  });
  const totals = ({ values }: Estimate) =>
    Object.fromEntries(
      structure.groups.map(({ name, feeds }) => [name, sumOf(feeds.map((at) => values[at]))]),
    );
  const { values, errors } = named(shapley);
  return {
    method,
    shapley: values,
    errors,
    asymmetric: asymmetric && named(asymmetric),
    owen: owen && { ...named(owen), groups: totals(owen) },
    setAside: setAside && { feeds: setAside.feeds.map((feed) => feeds[feed]), value: setAside.value },
  };
}
