/** The age of the newest row, in seconds, at the end of each step of the window. */
import { type ArrivalGaps, noteArrival } from '../baselines/arrival-gaps.ts';
import { excuseWeekend, type FirstWeekend, mayBeWeekend, saturdayOf } from '../baselines/first-weekend.ts';
import {
  acceptSilences,
  createSilences,
  endSilence,
  recordSilence,
  type Silences,
  usualSilenceMs,
} from '../baselines/silences.ts';
import { fires, type Thresholds } from '../evidence/evidence.ts';
import { latestPerStep } from '../summaries/times.ts';
import { specialDay } from '../time/calendar.ts';
import { formatDuration } from '../time/duration.ts';
import { localTime } from '../time/grid.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../time/zone.ts';
import { bandsAbove } from './bands.ts';
import { type Check, type Finding, partlySeen, type TableSetup } from './check.ts';
import { excused, firstOfItsKind, warmingUp } from './warmup.ts';

const LONGEST_STEP_MS = 15 * MINUTE_MS;
const LEAST_SAMPLES = 3;
/** A feed that is usually silent for this long has nights, and may well have weekends. */
const NIGHT_MS = 4 * HOUR_MS;

interface State {
  silences: Silences;
  gaps: ArrivalGaps;
  weekend: FirstWeekend | null;
  latestMs: number | null;
  /** The end of the last holiday or first weekend. A silence counts from there. */
  restedMs: number | null;
}

interface Look {
  readonly atMs: number;
  readonly silenceMs: number;
  readonly usualMs: number | undefined;
  readonly limits: Thresholds;
  readonly outcome: Finding['outcome'];
  /** Why the table may be at rest, so that a silence is no fault. */
  readonly rest: 'holiday' | 'weekend' | undefined;
}

export function continuousFreshness(
  table: TableSetup,
  printed: Thresholds | undefined,
): Check<(number | undefined)[], State> {
  const stepMs = Math.min(table.grid.sizeMs, LONGEST_STEP_MS);

  function restAt({ silences, weekend }: State, atMs: number, stillSilent: boolean): Look['rest'] {
    const time = localTime(table.zone, atMs - 1);
    if (specialDay(table.calendar, time.day) === 'holiday') return 'holiday';
    // A feed that never rests, and is silent as we look, has more likely stopped.
    const mayRest = !stillSilent || silences.longestMs >= NIGHT_MS;
    return weekend && mayRest && mayBeWeekend(weekend, time) ? 'weekend' : undefined;
  }

  /** A look between closes may be past a rest that no closed window has reached. */
  function restedMs({ restedMs, weekend }: State, atMs: number): number {
    const { day } = localTime(table.zone, atMs - 1);
    const afterWeekend = weekend?.differs && saturdayOf(weekend) === day - 2;
    const rested = afterWeekend || specialDay(table.calendar, day - 1) === 'holiday';
    return rested ? table.zone.toEpoch(day * DAY_MS) : (restedMs ?? -Infinity);
  }

  function look(state: State, atMs: number, silenceMs: number, stillSilent: boolean): Look {
    const { silences } = state;
    const usualMs = printed ? undefined : usualSilenceMs(silences, table.zone, atMs);
    const warn = Math.max(stepMs, 2 * (usualMs ?? 0), state.gaps.chanceMs);
    const limits = printed ?? { warn, critical: 2 * warn };
    const rest = printed ? undefined : restAt(state, atMs, stillSilent);
    // A learned limit is reached by exactly one missing beat; a printed one is allowed in full.
    const passes = (limitMs: number): boolean =>
      printed ? silenceMs > limitMs : silenceMs >= limitMs && atMs - restedMs(state, atMs) >= limitMs;
    const outcome = passes(limits.critical) ? 'critical' : passes(limits.warn) ? 'warn' : 'ok';
    // On its first day, a silence that has ended may be the table's ordinary night.
    const firstDay = atMs - (silences.firstMs ?? atMs) < DAY_MS;
    const unsure = silences.samples < LEAST_SAMPLES || (firstDay && !stillSilent && fires(outcome));
    return { atMs, silenceMs, usualMs, limits, rest, outcome: !printed && unsure ? 'unknown' : outcome };
  }

  return {
    name: 'freshness',
    family: 'arrival',
    identity: `${table.timing} continuous`,
    summary: latestPerStep(stepMs),
    createState: () => ({
      silences: createSilences(),
      gaps: { times: [], chanceMs: 0 },
      weekend: null,
      latestMs: null,
      restedMs: null,
    }),
    judge(state, latest, { startMs, endMs, idle, counts, partial }) {
      const looks: Look[] = [];
      state.weekend ??= { firstDay: localTime(table.zone, startMs).day, differs: false };
      for (let step = 0; startMs + step * stepMs < endMs; step++) {
        const atMs = Math.min(startMs + (step + 1) * stepMs, endMs);
        const arrivalMs = latest[step];
        if (arrivalMs !== undefined) {
          endSilence(state.silences, table.zone);
          if (!printed) noteArrival(state.gaps, arrivalMs);
        }
        state.latestMs = arrivalMs ?? state.latestMs;
        if (state.latestMs === null || partial) continue;
        const seen = look(state, atMs, atMs - state.latestMs, idle);
        const fired = fires(seen.outcome);
        if (seen.rest === 'weekend' && fired) excuseWeekend(state.weekend, localTime(table.zone, atMs - 1));
        if (seen.rest === 'holiday' || (seen.rest && fired)) state.restedMs = atMs;
        if (seen.rest === 'holiday') state.silences.ongoing = null;
        else recordSilence(state.silences, table.zone, atMs, seen.silenceMs, fired);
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
      const finding = findingOf(worst, counts.rows);
      if (worst.outcome === 'unknown') return youngFinding(finding, state.silences, worst.atMs);
      if (worst.rest === 'holiday') return excused(finding, worst.rest);
      if (worst.rest && fires(worst.outcome))
        return firstOfItsKind(
          finding,
          worst.rest,
          localTime(table.zone, startMs).day - state.weekend.firstDay,
        );
      // A silence that began in an earlier window is the same evidence again.
      return fires(finding.outcome)
        ? { ...finding, escalates: worst.silenceMs <= worst.atMs - startMs }
        : finding;
    },
    watch(state, { sinceMs, untilMs }) {
      const seen = look(state, untilMs, untilMs - sinceMs, true);
      return seen.outcome === 'critical' && !seen.rest ? findingOf(seen, 0) : undefined;
    },
    accept: printed ? undefined : ({ silences }) => acceptSilences(silences),
  };
}

function youngFinding(finding: Finding, { samples, firstMs }: Silences, atMs: number): Finding {
  return samples < LEAST_SAMPLES
    ? warmingUp(finding, samples, LEAST_SAMPLES, 'silences')
    : warmingUp(finding, (atMs - (firstMs ?? atMs)) / HOUR_MS, 24, 'hours');
}

function findingOf({ silenceMs, usualMs, limits, outcome }: Look, count: number): Finding {
  const seconds = (ms: number): number => Math.floor(ms / SECOND_MS);
  const show = (ms: number): string => formatDuration(ms < SECOND_MS ? ms : seconds(ms) * SECOND_MS);
  const usual = usualMs === undefined ? '' : `, usually at most ${show(usualMs)}`;
  const against = outcome === 'unknown' ? '' : `${usual}, limit ${show(limits.warn)}`;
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
