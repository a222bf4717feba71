/** Chooses when a table's accidents begin: after a warm-up, where it has rows and no trouble of its own. */
import { isHeld } from '../backtest/conduct.ts';
import type { Played } from '../backtest/playback.ts';
import type { Span } from '../backtest/take.ts';
import type { Grid } from '../time/grid.ts';

const STARTS = 3;

export class StartFinder {
  private readonly windows: number[] = [];
  private readonly rows: number[] = [];
  /** Running totals of the windows that were in trouble. */
  private readonly troubled = [0];

  add({ window, verdict }: Played): void {
    this.windows.push(window);
    this.rows.push(verdict.rows);
    this.troubled.push(this.troubled[this.troubled.length - 1] + +isHeld(verdict));
  }

  /** One from each third of the history's second half. A short history has fewer, and shorter ones. */
  choose(grid: Grid, mostWindows: number): Span[] {
    const { windows, rows, troubled } = this;
    const first = Math.floor(windows.length / 2);
    const length = Math.min(mostWindows, Math.ceil((windows.length - first) / 2));
    const choices = windows.length - length - first + 1;
    const filled = Float64Array.from(rows.filter((count) => count > 0)).sort();
    const usual = filled[filled.length >> 1] ?? 0;
    const thin = [0];
    for (const count of rows) thin.push(thin[thin.length - 1] + +(count < usual / 2));
    const cost = (at: number): number =>
      (rows[at] === 0 ? 4 * length : 0) +
      2 * (troubled[at + length] - troubled[at]) +
      thin[at + length] -
      thin[at];
    const starts = Math.min(STARTS, choices);
    return Array.from({ length: starts }, (_, part) => {
      const [from, to] = [part, part + 1].map((edge) => first + Math.floor((edge * choices) / starts));
      // Of equals, the one nearest the middle, which keeps clear of the unfinished end of the history.
      const distance = (at: number): number => Math.abs(at - (from + to) / 2);
      let best = from;
      for (let at = from; at < to; at++)
        if ((cost(at) - cost(best) || distance(at) - distance(best)) < 0) best = at;
      return { fromMs: grid.startOf(windows[best]), toMs: grid.startOf(windows[best] + length) };
    });
  }
}
