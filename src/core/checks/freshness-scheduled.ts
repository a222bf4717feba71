/** When the window's load landed, in seconds from the window's start, against two deadlines. */
import type { Thresholds } from '../evidence/evidence.ts';
import { type Landing, landing } from '../summaries/times.ts';
import { specialDay } from '../time/calendar.ts';
import { iso } from '../time/duration.ts';
import { localTime } from '../time/grid.ts';
import { DAY_MS, SECOND_MS } from '../time/zone.ts';
import { bandsAbove } from './bands.ts';
import { type Check, type Finding, partlySeen, type Schedule, type TableSetup } from './check.ts';
import { excused } from './warmup.ts';

interface State {
  /** When the load was seen to be missing. A producer's record timestamps may claim an earlier time. */
  missing: { window: number; atMs: number } | null;
}

/** `deadlines` are wall-clock distances from the start of the window. */
export function scheduledFreshness(table: TableSetup, deadlines: Thresholds): Check<Landing, State> {
  const { grid, zone } = table;
  const after = (window: number, wallMs: number): number =>
    zone.toEpoch(zone.toWall(grid.startOf(window)) + wallMs);
  const schedule: Schedule = {
    opensAtMs: (window) => after(window, Math.floor(deadlines.critical / DAY_MS) * DAY_MS),
    warnAtMs: (window) => after(window, deadlines.warn),
    criticalAtMs: (window) => after(window, deadlines.critical),
  };
  table.schedule(schedule);

  const local = (atMs: number): string => iso(zone.toWall(atMs)).slice(0, 16).replace('T', ' ');
  const seconds = (window: number, atMs: number): number =>
    Math.floor((atMs - grid.startOf(window)) / SECOND_MS);
  /** A day's load is not owed if that day, or the one that it is due on, is a holiday. */
  const onHoliday = (window: number): boolean =>
    grid.sizeMs === DAY_MS &&
    [grid.startOf(window), schedule.opensAtMs(window)].some(
      (atMs) => specialDay(table.calendar, localTime(zone, atMs).day) === 'holiday',
    );
  const owed = (window: number, finding: Finding): Finding =>
    onHoliday(window) ? excused(finding, 'holiday') : finding;
  const bandsOf = (window: number): Finding['bands'] =>
    bandsAbove(0, {
      warn: seconds(window, schedule.warnAtMs(window)),
      critical: seconds(window, schedule.criticalAtMs(window)),
    });
  const missing = (window: number, outcome: Finding['outcome'], atMs: number): Finding => ({
    count: 0,
    value: null,
    reference: seconds(window, schedule.warnAtMs(window)),
    outcome,
    reason: `the load was missing at ${local(atMs)}`,
    bands: bandsOf(window),
  });

  return {
    name: 'freshness',
    family: 'arrival',
    identity: `${table.timing} scheduled`,
    summary: landing,
    createState: () => ({ missing: null }),
    judge(state, landed, { index, counts, partial }) {
      if (partial) return partlySeen(counts);
      if (landed.atMs === Infinity)
        return owed(index, missing(index, 'critical', schedule.criticalAtMs(index)));
      const atMs = Math.max(landed.atMs, state.missing?.window === index ? state.missing.atMs : -Infinity);
      const dueMs = schedule.warnAtMs(index);
      return owed(index, {
        count: counts.rows,
        value: seconds(index, atMs),
        reference: seconds(index, dueMs),
        outcome: atMs > schedule.criticalAtMs(index) ? 'critical' : atMs > dueMs ? 'warn' : 'ok',
        reason: `the load landed ${atMs > landed.atMs ? 'after' : 'at'} ${local(atMs)}, due by ${local(dueMs)}`,
        escalates: true,
        bands: bandsOf(index),
      });
    },
    watch(state, { window, sinceMs, untilMs }) {
      const dueMs = schedule.warnAtMs(window);
      if (
        untilMs <= dueMs ||
        sinceMs >= grid.startOf(window) ||
        state.missing?.window === window ||
        onHoliday(window)
      )
        return undefined;
      state.missing = { window, atMs: dueMs + 1 };
      return missing(window, 'warn', dueMs);
    },
  };
}
