import { MOST_EXPLAINED_FEEDS } from '../core/mesh/attribution.ts';
import { compare } from '../core/mesh/comparison.ts';
import { documentOf, rootCauseOf } from '../core/mesh/document.ts';
import {
  type Diagnosis,
  diagnose,
  type ExplainSettings,
  impactOf,
  settleByVerdicts,
} from '../core/mesh/explanation.ts';
import { everyOf, Scoreboard } from '../core/mesh/game.ts';
import type { Version } from '../core/mesh/holdout.ts';
import { METRICS } from '../core/mesh/metrics.ts';
import type { Explanation } from '../core/mesh/results.ts';
import { decideRetrain, type RetrainSettings } from '../core/mesh/retrain.ts';
import { structureOf } from '../core/mesh/structure.ts';
import { iso } from '../core/time/duration.ts';
import { NAME_A_MODEL } from '../mesh/model.ts';
import { askedGame, type Game, probedGame, type Scorer } from '../mesh/scorer.ts';
import { type FilesOptions, withFiles } from './files.ts';
import { timeOf, usage } from './mesh-options.ts';
import { type Period, periodsOf } from './mesh-probe.ts';
import { type Setup, setUp, writeBack } from './mesh-setup.ts';
import { judgedSymptoms, type VerdictOptions } from './mesh-verdicts.ts';

export interface ExplainOptions extends VerdictOptions, ExplainSettings, Partial<RetrainSettings> {
  /** When the metric began to fall. Default: the last 24 hours. */
  readonly since?: string;
  /** For the probe: healthy copies of tables, such as a backfill. */
  readonly baseline?: FilesOptions['files'];
  /** For Owen values. Default: the feeds that one job writes. */
  readonly groups?: Readonly<Record<string, readonly string[]>>;
  /** The impacts of earlier windows, oldest first, in place of those that are kept. */
  readonly impacts?: readonly number[];
  /** Called before the result is written onto the graph, which may fail. */
  onResult?(result: Explanation): void;
}

/** By default, a rise in impact matters from this share of the metric. */
const LEAST_IMPACT = 0.01;

interface Impact {
  readonly period?: string;
  readonly impact: number;
}

/** Attributes a fall in the metric, in the last period, to the feeds. */
export function explain(options: ExplainOptions): Promise<Explanation> {
  return withFiles({ files: options.files ?? {} }, async () => {
    const setup = await setUp(options, MOST_EXPLAINED_FEEDS);
    const { model, memory } = setup;
    const { diagnosis, impacts } = await investigate(setup, options);

    // Only named periods make a series: running twice in one window must not count as two.
    const isSeries = impacts.length > 0 && (options.every ?? options.periods) !== undefined;
    const kept = (await memory?.before<Impact>('impacts', isSeries ? impacts[0].period : undefined)) ?? [];
    const [earlier, own] = [kept, impacts].map((list) => list.map(({ impact }) => impact));
    // Nor may one look at a model that is still hurt take back what its series recommends.
    const stands = !isSeries && !options.impacts && kept.length > 0 && diagnosis.culprits.length > 0;
    const series = stands ? earlier : [...(options.impacts ?? (isSeries ? earlier : [])), ...own];
    const minImpact =
      options.minImpact ?? Math.max(LEAST_IMPACT * Math.abs(diagnosis.baseline ?? 0), options.floor ?? 0);
    const retrain = decideRetrain(series, { lasts: options.lasts, minImpact });
    const explanation: Explanation = {
      type: 'explanation',
      model,
      period: impacts.at(-1)?.period,
      at: iso(Date.now()),
      ...diagnosis,
      retrainRecommended: retrain.recommended,
      retrain,
    };
    if (explanation.culprits.length > 0) {
      explanation.document = (await memory?.document(explanation)) ?? documentOf(rootCauseOf(explanation));
      explanation.culpritChangeType = explanation.document.change;
    }
    if (isSeries) await memory?.add('impacts', impacts);
    options.onResult?.(explanation);
    await writeBack(setup, options, explanation);
    return explanation;
  });
}

async function investigate(
  setup: Setup,
  options: ExplainOptions,
): Promise<{ diagnosis: Diagnosis; impacts: Impact[] }> {
  const { feeds, scorer, graph, zone } = setup;
  const { label, metric = 'accuracy' } = options;
  const structure = structureOf(feeds, graph, options.groups);
  const sinceMs = timeOf('since', options.since, zone);
  const probed = label === undefined ? undefined : await periodsOf(setup, { ...options, label }, { sinceMs });
  const last = probed?.at(-1);
  const symptoms = [
    ...(await judgedSymptoms(setup, options, { sinceMs: sinceMs ?? last?.startMs, untilMs: last?.endMs })),
    ...(last?.holdout.feeds.flatMap(compare) ?? []),
  ];
  const given = { feeds, structure, symptoms, fromEarlier: probed && !options.baseline };
  if (!scorer) {
    const diagnosis = settleByVerdicts(given);
    if (diagnosis) return { diagnosis, impacts: [] };
    throw usage(`The verdicts do not point at one feed, so the model must be scored. ${NAME_A_MODEL}`);
  }

  const settings = probed ? { ...options, lowerIsBetter: METRICS[metric].lowerIsBetter } : options;
  const periods =
    probed?.map((period) => candidatesOf(period, options)) ??
    (options.periods ?? [undefined]).map((name) => ({ name, games: [askedGame(feeds, name)] }));
  const measured = await measure(scorer, periods, everyOf(feeds.length), settings);
  const { game, board } = measured[measured.length - 1];
  const diagnosis = await scorer.pursue(diagnose(board, given, settings), game, board);
  diagnosis.caveats.push(...(last?.caveats ?? []));
  const uncopied = options.baseline ? (last?.holdout.feeds.filter(({ copy }) => !copy) ?? []) : [];
  if (uncopied.length > 0)
    diagnosis.caveats.push(
      `With no --baseline, these were taken as healthy: ${uncopied.map(({ name }) => name).join(', ')}.`,
    );
  return { diagnosis, impacts: measured.map(({ period, impact }) => ({ period, impact })) };
}

interface Candidates {
  readonly name?: string;
  /** They differ only in what stands for a healthy feed. */
  readonly games: readonly Game[];
}

/** Earlier values suit feeds that change slowly, and rescaled ones those that do not. */
function candidatesOf(
  { name, holdout }: Period,
  { baseline, metric = 'accuracy' }: ExplainOptions,
): Candidates {
  const versions: Version[] = baseline ? ['copy'] : ['earlier', 'rescaled'];
  return { name, games: versions.map((version) => probedGame(holdout, METRICS[metric], version, 'now')) };
}

/** Each period's impact, by the baseline that restores the most. */
async function measure(
  scorer: Scorer,
  periods: readonly Candidates[],
  all: bigint,
  settings: ExplainSettings,
) {
  const scores = await scorer.score(
    periods.flatMap(({ games }) => [games[0](all), ...games.map((game) => game(0n))]),
  );
  return periods.map(({ name, games }) => {
    const [current, ...baselines] = scores.splice(0, games.length + 1);
    const impacts = baselines.map(({ value }) => impactOf(value, current.value, settings));
    const best = impacts.indexOf(Math.max(...impacts));
    const board = new Scoreboard();
    board.set(all, current);
    board.set(0n, baselines[best]);
    return { period: name, impact: impacts[best], game: games[best], board };
  });
}
