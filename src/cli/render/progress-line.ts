import type { Progress } from '../../core/events.ts';
import { formatDuration } from '../../core/time/duration.ts';
import { formatCount } from './format.ts';
import { clean, truncate } from './text.ts';

interface ProgressStream {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

const QUIET_MS = 1000;
const REDRAW_MS = 100;
const PLAIN_LINE_MS = 10_000;
const BAR_WIDTH = 20;
const ERASE_LINE = '\r\u001b[K';

/** Shows long work: one line redrawn on a terminal, and a plain line now and then in a log. */
export class ProgressLine {
  private dueMs: number | undefined;
  private drawn = false;
  private task = '';
  private taskStartMs = 0;
  private taskStartDone = 0;

  constructor(
    private readonly stream: ProgressStream,
    private readonly clockMs: () => number,
  ) {}

  update(progress: Progress): void {
    const nowMs = this.clockMs();
    if (progress.task !== this.task || progress.done < this.taskStartDone) {
      this.task = progress.task;
      this.taskStartMs = nowMs;
      this.taskStartDone = progress.done;
    }
    this.dueMs ??= nowMs + QUIET_MS;
    if (nowMs < this.dueMs) return;
    const { stream } = this;
    const text = this.describe(progress, nowMs);
    this.dueMs = nowMs + (stream.isTTY ? REDRAW_MS : PLAIN_LINE_MS);
    this.drawn = stream.isTTY === true;
    // A line that reached the last column would wrap, and could no longer be redrawn.
    stream.write(this.drawn ? ERASE_LINE + truncate(text, (stream.columns || 80) - 1) : `${text}\n`);
  }

  /** Call before printing anything else. A later update draws the line again. */
  clear(): void {
    if (this.drawn) this.stream.write(ERASE_LINE);
    this.drawn = false;
  }

  private describe({ task, done, total, unit }: Progress, nowMs: number): string {
    const elapsedMs = nowMs - this.taskStartMs;
    const perMs = elapsedMs > 0 ? (done - this.taskStartDone) / elapsedMs : 0;
    const parts = [clean(task)];
    if (total) {
      const share = Math.min(done / total, 1);
      if (this.stream.isTTY) parts.push('█'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '░'));
      parts.push(`${Math.floor(100 * share)}%`);
    }
    parts.push(amount(done, unit));
    if (perMs > 0) parts.push(`${amount(1000 * perMs, unit)}/s`);
    if (perMs > 0 && total && total > done)
      parts.push(`${formatDuration(1000 * Math.ceil((total - done) / perMs / 1000))} left`);
    return parts.join('  ');
  }
}

function amount(count: number, unit: Progress['unit']): string {
  if (unit === 'bytes') return `${(count / 1e6).toFixed(1)} MB`;
  return `${count >= 1e6 ? `${(count / 1e6).toFixed(1)}M` : formatCount(Math.round(count))} ${unit}`;
}
