/** Fits any number of windows into a row of cells. A cell shows its worst, so that one bad window is never lost. */
import { STATUSES, type Status } from '../../core/events.ts';
import type { PageView, Period } from '../model.ts';
import { type Marked, windowAt } from '../strips.ts';

/** An hour each in a week. */
const CELLS = 168;
const GRAVITY: Record<Status, number> = { OK: 1, WARN: 2, QUARANTINED: 3, CRITICAL: 4 };
const GRAVITY_OF_MARK = STATUSES.map((status) => GRAVITY[status]);

/** In percent of the row. */
export interface Run {
  status: Status;
  from: number;
  to: number;
}

export function sample(pages: readonly PageView[], { startMs, endMs }: Period): (Marked | undefined)[] {
  const cells = new Array<Marked | undefined>(CELLS).fill(undefined);
  const gravities = new Uint8Array(CELLS);
  const cellAt = (atMs: number): number => Math.round(((atMs - startMs) * CELLS) / (endMs - startMs));
  for (const strip of pages.flatMap((page) => page.strips)) {
    const first = Math.max(0, Math.floor((startMs - strip.startMs) / strip.stepMs));
    const end = Math.min(strip.marks.length, (endMs - strip.startMs) / strip.stepMs);
    for (let at = first; at < end; at++) {
      const windowMs = strip.startMs + at * strip.stepMs;
      const gravity = GRAVITY_OF_MARK[+strip.marks[at]];
      const from = Math.max(0, Math.min(CELLS - 1, cellAt(windowMs)));
      const to = Math.min(CELLS, Math.max(from + 1, cellAt(windowMs + strip.stepMs)));
      let window: Marked | undefined;
      for (let index = from; index < to; index++) {
        if (gravity <= gravities[index]) continue;
        window ??= windowAt(strip, at);
        gravities[index] = gravity;
        cells[index] = window;
      }
    }
  }
  return cells;
}

export function runsOf(cells: readonly (Marked | undefined)[]): Run[] {
  const runs: Run[] = [];
  for (const [at, cell] of cells.entries()) {
    if (!cell) continue;
    const [from, to] = [(100 * at) / CELLS, (100 * (at + 1)) / CELLS];
    if (cells[at - 1]?.status === cell.status) runs[runs.length - 1].to = to;
    else runs.push({ status: cell.status, from, to });
  }
  return runs;
}
