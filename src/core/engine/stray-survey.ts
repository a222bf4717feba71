import { DECODED } from '../rows.ts';
import { DAY_MS, YEAR_MS } from '../time/zone.ts';
import type { Booked } from './booker.ts';
import { eventTimes, isUsableTime } from './neighbours.ts';

/**
 * A file has no order, so in one that spans years a sound row can lie far from both its neighbours.
 * A time is a stray only if it is also over a year outside the span of the file's other rows.
 */
export class StraySurvey {
  private earliestMs = Infinity;
  private latestMs = -Infinity;
  private readonly rejectedDays = new Set<number>();
  private trusted: { fromMs: number; toMs: number } | undefined;

  constructor(private readonly timeVector: number) {}

  trusts(timeMs: number): boolean {
    return this.trusted !== undefined && timeMs >= this.trusted.fromMs && timeMs <= this.trusted.toMs;
  }

  note({ block, count, times }: Booked, nowMs: number): void {
    const given = eventTimes(block, this.timeVector);
    for (let row = 0; row < count; row++) {
      const time = times[row];
      if (time < this.earliestMs) this.earliestMs = time;
      if (time > this.latestMs) this.latestMs = time;
      if (
        Number.isNaN(time) &&
        block.states[row] === DECODED &&
        isUsableTime(given[row]) &&
        given[row] <= nowMs
      ) {
        this.rejectedDays.add(Math.floor(given[row] / DAY_MS));
      }
    }
  }

  /** After the first reading: whether it rejected rows that a second, with the span known, would keep. */
  widen(): boolean {
    if (this.trusted) return false;
    this.trusted = { fromMs: this.earliestMs - YEAR_MS, toMs: this.latestMs + YEAR_MS };
    return [...this.rejectedDays].some((day) => this.trusts(day * DAY_MS) || this.trusts((day + 1) * DAY_MS));
  }
}
