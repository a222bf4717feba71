/** Numbers and times as the views print them. */
import { amount, figure, percent } from '../../core/checks/wording.ts';
import { formatDuration, iso } from '../../core/time/duration.ts';
import { createGrid } from '../../core/time/grid.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS, YEAR_MS, Zone } from '../../core/time/zone.ts';
import type { Period } from '../model.ts';

const RATES = ['nulls', 'duplicates', 'orphans', 'readable'];
const MOST_TICKS = 8;
export const TICK_STEPS = [
  ...[1, 5, 15, 30].map((minutes) => minutes * MINUTE_MS),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 2, 4, 7, 14].map((days) => days * DAY_MS),
];

export function valueText(check: string, value: number | null | undefined): string {
  if (value === null || value === undefined) return '–';
  if (RATES.includes(check)) return percent(value);
  if (check === 'freshness') return formatDuration(value * SECOND_MS);
  return Math.abs(value) >= 100 ? `${value < 0 ? '-' : ''}${amount(Math.abs(value))}` : figure(value);
}

/** Reads times in the contract's zone. */
export class Clock {
  constructor(private readonly zone: Zone) {}

  /** Such as "Fri 8 Feb 2013, 17:15". */
  moment(time: number | string): string {
    const { weekday, day, month, year, clock } = this.partsOf(time);
    return `${weekday} ${day} ${month} ${year}, ${clock}`;
  }

  period({ startMs, endMs }: Period): string {
    const end = endMs - startMs < DAY_MS / 2 ? `–${this.partsOf(endMs).clock}` : ` to ${this.moment(endMs)}`;
    return this.moment(startMs) + end;
  }

  /** A few round local times within the period. */
  ticks({ startMs, endMs }: Period, most = MOST_TICKS): { atMs: number; label: string }[] {
    const leastMs = (endMs - startMs) / most;
    const stepMs = TICK_STEPS.find((each) => each >= leastMs);
    const months =
      [1, 2, 3, 6].find((each) => each * 30 * DAY_MS >= leastMs) ?? 12 * Math.ceil(leastMs / YEAR_MS);
    const wallGrid = createGrid(stepMs ? { ms: stepMs } : { months }, Zone.named('UTC'));
    const ticks = [];
    for (let index = wallGrid.indexOf(this.zone.toWall(startMs) - 1) + 1; ; index++) {
      const atMs = this.zone.toEpoch(wallGrid.startOf(index));
      if (atMs >= endMs) return ticks;
      const { weekday, day, month, year, clock } = this.partsOf(atMs);
      const date = !stepMs ? `${month} ${year}` : stepMs > DAY_MS ? `${day} ${month}` : `${weekday} ${day}`;
      if (atMs >= startMs) ticks.push({ atMs, label: clock === '00:00' ? date : clock });
    }
  }

  private partsOf(time: number | string) {
    const wallMs = this.zone.toWall(new Date(time).getTime());
    const [weekday, day, month, year] = new Date(wallMs).toUTCString().split(/,? /);
    return { weekday, day: Number(day), month, year, clock: iso(wallMs).slice(11, 19).replace(/:00$/, '') };
  }
}
