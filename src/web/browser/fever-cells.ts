/** Fits any number of windows into a row of cells. A cell shows its worst, so that one bad window is never lost. */
import type { Status } from '../../core/events.ts';
import type { PageView, Period } from '../model.ts';
import { type Marked, windowAt } from '../strips.ts';

/** An hour each in a week. */
const CELLS = 168;
const GRAVITY: Record<Status, number> = { OK: 0, WARN: 1, QUARANTINED: 2, CRITICAL: 3 };

/** In percent of the row. */
export interface Run {
  status: Status;
  from: number;
  to: number;
}

export function sample(pages: readonly PageView[], { startMs, endMs }: Period): (Marked | undefined)[] {
  const cells = new Array<Marked | undefined>(CELLS).fill(undefined);
  const cellAt = (atMs: number): number => Math.round(((atMs - startMs) * CELLS) / (endMs - startMs));
  for (const strip of pages.flatMap((page) => page.strips)) {
    const first = Math.max(0, Math.floor((startMs - strip.startMs) / strip.stepMs));
    const end = Math.min(strip.marks.length, (endMs - strip.startMs) / strip.stepMs);
    for (let at = first; at < end; at++) {
      const window = windowAt(strip, at);
      const from = Math.max(0, Math.min(CELLS - 1, cellAt(window.startMs)));
      const to = Math.min(CELLS, Math.max(from + 1, cellAt(window.endMs)));
      for (let index = from; index < to; index++) {
        const known = cells[index];
        if (!known || GRAVITY[window.status] > GRAVITY[known.status]) cells[index] = window;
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
