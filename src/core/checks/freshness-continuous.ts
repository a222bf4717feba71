/** The age of the newest row, in seconds, at the end of each step of the window. */
import {
  createSilences,
  endSilence,
  recordSilence,
  type Silences,
  usualSilenceMs,
} from '../baselines/silences.ts';
import { fires, type Thresholds } from '../evidence/evidence.ts';
import { latestPerStep } from '../summaries/times.ts';
import { formatDuration } from '../time/duration.ts';
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../time/zone.ts';
import { bandsAbove } from './bands.ts';
import { type Check, type Finding, partlySeen, type TableSetup } from './check.ts';

const LONGEST_STEP_MS = 15 * MINUTE_MS;
const LEAST_SAMPLES = 3;

interface State {
  silences: Silences;
  latestMs: number | null;
}

interface Look {
  readonly atMs: number;
  readonly silenceMs: number;
  readonly usualMs: number | undefined;
  readonly limits: Thresholds;
  readonly outcome: Finding['outcome'];
}

export function continuousFreshness(
  table: TableSetup,
  printed: Thresholds | undefined,
): Check<(number | undefined)[], State> {
  const stepMs = Math.min(table.grid.sizeMs, LONGEST_STEP_MS);

  function look({ silences }: State, atMs: number, silenceMs: number, stillSilent: boolean): Look {
    const usualMs = printed ? undefined : usualSilenceMs(silences, table.zone, atMs);
    const warn = Math.max(stepMs, 2 * (usualMs ?? 0));
    const limits = printed ?? { warn, critical: 2 * warn };
    // A learned limit is reached by exactly one missing beat; a printed one is allowed in full.
    const passes = (limitMs: number): boolean => (printed ? silenceMs > limitMs : silenceMs >= limitMs);
    const outcome = passes(limits.critical) ? 'critical' : passes(limits.warn) ? 'warn' : 'ok';
    // On its first day, a silence that has ended may be the table's ordinary night.
    const firstDay = atMs - (silences.firstMs ?? atMs) < DAY_MS;
    const unsure = silences.samples < LEAST_SAMPLES || (firstDay && !stillSilent && fires(outcome));
    return { atMs, silenceMs, usualMs, limits, outcome: !printed && unsure ? 'unknown' : outcome };
  }

  return {
    name: 'freshness',
    family: 'arrival',
    identity: `${table.timing} continuous`,
    summary: latestPerStep(stepMs),
    createState: () => ({ silences: createSilences(), latestMs: null }),
    judge(state, latest, { startMs, endMs, idle, counts, partial }) {
      const looks: Look[] = [];
      for (let step = 0; startMs + step * stepMs < endMs; step++) {
        const atMs = Math.min(startMs + (step + 1) * stepMs, endMs);
        if (latest[step] !== undefined) endSilence(state.silences, table.zone);
        state.latestMs = latest[step] ?? state.latestMs;
        if (state.latestMs === null || partial) continue;
        const seen = look(state, atMs, atMs - state.latestMs, idle);
        recordSilence(state.silences, table.zone, atMs, seen.silenceMs, fires(seen.outcome));
        looks.push(seen);
      }
      if (partial) return partlySeen(counts);
      if (looks.length === 0) {
        return {
          count: 0,
          value: null,
          reference: null,
          outcome: 'unknown',
          reason: 'no row with a usable time yet',
        };
      }
      const severity = (each: Look): number => each.silenceMs / each.limits.warn;
      const fired = looks.filter(({ outcome }) => fires(outcome));
      const worst = (fired.length > 0 ? fired : looks).reduce((a, b) => (severity(b) > severity(a) ? b : a));
      // A silence that began in an earlier window is the same evidence again.
      return { ...findingOf(worst, counts.rows), escalates: worst.silenceMs <= worst.atMs - startMs };
    },
    watch(state, { sinceMs, untilMs }) {
      const seen = look(state, untilMs, untilMs - sinceMs, true);
      return seen.outcome === 'critical' ? findingOf(seen, 0) : undefined;
    },
  };
}

function findingOf({ silenceMs, usualMs, limits, outcome }: Look, count: number): Finding {
  const seconds = (ms: number): number => Math.floor(ms / SECOND_MS);
  const show = (ms: number): string => formatDuration(ms < SECOND_MS ? ms : seconds(ms) * SECOND_MS);
  const usual = usualMs === undefined ? '' : `, usually at most ${show(usualMs)}`;
  const against =
    outcome === 'unknown' ? '; still learning its usual silences' : `${usual}, limit ${show(limits.warn)}`;
  return {
    count,
    value: seconds(silenceMs),
    reference: outcome === 'unknown' ? null : seconds(usualMs ?? limits.warn),
    outcome,
    reason: `silent for ${show(silenceMs)}${against}`,
    bands:
      outcome === 'unknown'
        ? undefined
        : bandsAbove(
            0,
            { warn: seconds(limits.warn), critical: seconds(limits.critical) },
            usualMs === undefined ? undefined : [0, seconds(usualMs)],
          ),
  };
}
