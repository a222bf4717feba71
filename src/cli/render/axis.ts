import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../core/time/zone.ts';

export interface Scale {
  readonly fromMs: number;
  readonly endMs: number;
  readonly stepMs: number;
  readonly count: number;
}

const MINUTE_STEPS = [1, 2, 3, 5, 10, 15, 20, 30, 60, 120, 180, 240, 360, 480, 720];
const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

/** The shortest round step that gets the span into `room` columns. */
export function chooseScale(startMs: number, endMs: number, room: number): Scale {
  const scaleOf = (stepMs: number): Scale => {
    const alignMs = Math.min(stepMs, DAY_MS);
    const fromMs = Math.floor(startMs / alignMs) * alignMs;
    return { fromMs, endMs, stepMs, count: Math.ceil((endMs - fromMs) / stepMs) };
  };
  const days = Math.ceil(scaleOf(DAY_MS).count / room);
  const short = MINUTE_STEPS.map((minutes) => scaleOf(minutes * MINUTE_MS));
  return short.find(({ count }) => count <= room) ?? scaleOf(days * DAY_MS);
}

interface Unit {
  readonly lengthMs: number;
  /** Changes at each boundary of the unit. */
  index(date: Date): number;
  label(date: Date): string;
}

function dayLabel(date: Date): string {
  return `${MONTHS[date.getUTCMonth()]} ${date.getUTCDate()}`;
}

function evenly(lengthMs: number): Unit {
  const index = (date: Date) => Math.floor(date.getTime() / lengthMs);
  const label = (date: Date) => {
    const boundary = new Date(index(date) * lengthMs);
    return boundary.getTime() % DAY_MS === 0 ? dayLabel(boundary) : boundary.toISOString().slice(-13, -8);
  };
  return { lengthMs, index, label };
}

const MONTH: Unit = {
  lengthMs: 30 * DAY_MS,
  index: (date) => date.getUTCFullYear() * 12 + date.getUTCMonth(),
  label: (date) => (date.getUTCMonth() === 0 ? `${date.getUTCFullYear()}` : MONTHS[date.getUTCMonth()]),
};
const YEAR: Unit = {
  lengthMs: 365 * DAY_MS,
  index: (date) => date.getUTCFullYear(),
  label: (date) => `${date.getUTCFullYear()}`,
};
const EVEN_UNITS = [
  10 * MINUTE_MS,
  30 * MINUTE_MS,
  HOUR_MS,
  3 * HOUR_MS,
  6 * HOUR_MS,
  12 * HOUR_MS,
  DAY_MS,
].map(evenly);

/** A rule with ticks, and the labels under them. */
export function renderAxis(
  { fromMs, endMs, stepMs, count }: Scale,
  room: number,
): [rule: string, labels: string] {
  const unit =
    EVEN_UNITS.find(({ lengthMs }) => lengthMs >= 7 * stepMs) ??
    (stepMs <= DAY_MS ? evenly(DAY_MS) : stepMs <= MONTH.lengthMs / 2 ? MONTH : YEAR);
  let rule = '';
  let labels = '';
  for (let at = 0; at < count; at++) {
    const last = new Date(Math.min(fromMs + (at + 1) * stepMs, endMs) - 1);
    const startsUnit = unit.index(last) !== unit.index(new Date(fromMs + at * stepMs - 1));
    const label = unit.label(last);
    // Labels with a space in them need more than a space between them.
    const gap = label.includes(' ') ? 3 : 1;
    const ticked = startsUnit && (labels === '' || labels.length + gap <= at) && at + label.length <= room;
    rule += ticked ? '┬' : '─';
    if (ticked) labels = labels.padEnd(at) + label;
  }
  return [rule, labels];
}
