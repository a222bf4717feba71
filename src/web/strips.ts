/** A table's statuses at one character a window. The server writes them, and both sides read them. */
import { STATUSES, type Status } from '../core/events.ts';
import type { Period, Strip } from './model.ts';

export interface Marked extends Period {
  status: Status;
}

/** `windows` are in order of time. */
export function stripsOf(windows: Iterable<Marked>): Strip[] {
  const strips: (Omit<Strip, 'marks'> & { marks: number[] })[] = [];
  for (const { startMs, endMs, status } of windows) {
    const last = strips.at(-1);
    const [stepMs, mark] = [endMs - startMs, STATUSES.indexOf(status)];
    if (last?.stepMs === stepMs && endOf(last) === startMs) last.marks.push(mark);
    else strips.push({ startMs, stepMs, marks: [mark] });
  }
  return strips.map((strip) => ({ ...strip, marks: strip.marks.join('') }));
}

export function endOf({
  startMs,
  stepMs,
  marks,
}: Omit<Strip, 'marks'> & { marks: ArrayLike<unknown> }): number {
  return startMs + stepMs * marks.length;
}

export function windowAt({ startMs, stepMs, marks }: Strip, at: number): Marked {
  return { startMs: startMs + at * stepMs, endMs: startMs + (at + 1) * stepMs, status: STATUSES[+marks[at]] };
}

export function lastWindow(strips: readonly Strip[], accepts = (_: Marked) => true): Marked | undefined {
  for (const strip of strips.toReversed()) {
    for (let at = strip.marks.length - 1; at >= 0; at--) {
      const window = windowAt(strip, at);
      if (accepts(window)) return window;
    }
  }
  return undefined;
}
