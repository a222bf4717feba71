import {
  type Certified,
  certificateOf,
  MOST_CERTIFIED_FEEDS,
  orderChange,
} from '../core/mesh/certificate.ts';
import { allCoalitions, type Score } from '../core/mesh/game.ts';
import { METRICS } from '../core/mesh/metrics.ts';
import type { Certificate, OrderChange } from '../core/mesh/results.ts';
import { iso } from '../core/time/duration.ts';
import { NAME_A_MODEL } from '../mesh/model.ts';
import { askedGame, type Game, probedGame } from '../mesh/scorer.ts';
import { withFiles } from './files.ts';
import { type MeshOptions, usage } from './mesh-options.ts';
import { periodsOf } from './mesh-probe.ts';
import { type Setup, setUp, writeBack } from './mesh-setup.ts';

export interface CertifyOptions extends MeshOptions {
  /** Each as it is known. A change of order comes before the certificate that shows it. */
  onResult?(result: Certificate | OrderChange): void;
}

export interface CertifyResult {
  /** One for each period, oldest first. */
  readonly certificates: Certificate[];
  readonly changes: OrderChange[];
}

/** Every request of a run is listed before it starts. */
const MOST_SCORES = 2 ** 18;

/** Finds how many feeds must fail together. It scores every set of feeds once in each period. */
export function certify(options: CertifyOptions): Promise<CertifyResult> {
  return withFiles({ files: options.files ?? {} }, async () => {
    const setup = await setUp(options, MOST_CERTIFIED_FEEDS);
    const { model, feeds, scorer, memory } = setup;
    if (!scorer) throw usage(NAME_A_MODEL);
    const periods = await gamesOf(setup, options);
    const coalitions = allCoalitions(feeds.length);
    if (periods.length * coalitions.length > MOST_SCORES) {
      const needed = `${periods.length} periods of ${feeds.length} feeds take ${periods.length * coalitions.length} scores`;
      throw usage(`${needed}, and the limit is ${MOST_SCORES}. Certify fewer at a time.`);
    }

    const result: CertifyResult = { certificates: [], changes: [] };
    // A holdout that is not cut into periods keeps its name as it grows, so it follows whatever ran last.
    const isCut = (options.every ?? options.periods) !== undefined;
    let latest = (await memory?.before<Certified>('orders', isCut ? periods[0].name : undefined))?.at(-1);
    let scores: Score[] = [];
    for await (const score of scorer.stream(periods.flatMap(({ game }) => coalitions.map(game)))) {
      if (scores.push(score) < coalitions.length) continue;
      const { name: period, caveats = [] } = periods[result.certificates.length];
      const found = certificateOf(feeds, scores, options);
      const certificate: Certificate = { type: 'certificate', model, period, at: iso(Date.now()), ...found };
      certificate.caveats.push(...caveats);
      const change = orderChange(latest, certificate);
      if (change) {
        result.changes.push(change);
        options.onResult?.(change);
      }
      result.certificates.push(certificate);
      options.onResult?.(certificate);
      [latest, scores] = [certificate, []];
    }

    // A broker that is down must not keep the certificate from the graph, nor a catalogue the notice from its topic.
    const ends = await Promise.allSettled([
      remember(setup, options, result, isCut),
      writeBack(setup, options, result.certificates[periods.length - 1]),
    ]);
    for (const end of ends) if (end.status === 'rejected') throw end.reason;
    return result;
  });
}

/** Orders are kept only once their changes are published, so that the next run finds again what could not be. */
async function remember(
  { contract, graph, memory }: Setup,
  options: MeshOptions,
  { certificates, changes }: CertifyResult,
  isCut: boolean,
): Promise<void> {
  const kept = (isCut && (await memory?.before<Certified>('orders'))) || [];
  const news = changes.filter(({ period, from, to }) => {
    const at = kept.findIndex((each) => each.period === period);
    return kept[at]?.order !== to || kept[at - 1]?.order !== from;
  });
  if (contract && graph && news.length > 0) {
    const { announce } = await import('./mesh-notices.ts');
    const named = news.map((change) => ({ ...change, period: isCut ? change.period : undefined }));
    await announce(contract, named, certificates[0].at, options);
  }
  await memory?.add(
    'orders',
    certificates.map(({ period, order, minimalFailureSet }) => ({
      period: isCut ? period : undefined,
      order,
      minimalFailureSet,
    })),
  );
}

async function gamesOf(
  setup: Setup,
  options: MeshOptions,
): Promise<{ name?: string; game: Game; caveats?: string[] }[]> {
  const { label, periods = [undefined], metric = 'accuracy' } = options;
  if (label === undefined) return periods.map((name) => ({ name, game: askedGame(setup.feeds, name) }));
  return (await periodsOf(setup, { ...options, label })).map(({ name, holdout, caveats }) => ({
    name,
    caveats,
    game: probedGame(holdout, METRICS[metric], 'now', 'earlier'),
  }));
}
