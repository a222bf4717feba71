/** Where a command's output goes: results to standard output, logs and progress to standard error. */
import picocolors from 'picocolors';
import { destination, type Logger, pino } from 'pino';
import type { Progress, SentinelEvent } from '../core/events.ts';
import { ProgressLine, type RenderOptions, Report, renderEvent } from './render/index.ts';

const PIPED_WIDTH = 110;
const FLUSH_CHARACTERS = 64 * 1024;
const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export class Terminal {
  readonly log: Logger;
  readonly style: RenderOptions = {
    width: process.stdout.columns ?? PIPED_WIDTH,
    color: picocolors.isColorSupported && (process.stdout.isTTY || Boolean(process.env.FORCE_COLOR)),
  };
  private readonly progress = new ProgressLine(process.stderr, () => performance.now());
  private readonly report = new Report();
  private waiting = '';

  /** `live` prints events as they come, where a finite job sums them up at its end. */
  constructor(
    private readonly json: boolean,
    private readonly live = false,
  ) {
    this.log = pino(
      { level: process.env.LOG_LEVEL ?? (live ? 'info' : 'warn') },
      destination({ dest: 2, sync: true }),
    );
    // `head` may leave early, or the terminal close. The job goes on, so that it cleans up and its status is true.
    for (const stream of [process.stdout, process.stderr]) {
      stream.on('error', (error: NodeJS.ErrnoException) => {
        if (error.code !== 'EPIPE' && !(error.code === 'EIO' && stream.isTTY)) throw error;
      });
    }
  }

  readonly onProgress = (progress: Progress): void => this.progress.update(progress);

  readonly onEvent = (event: SentinelEvent): void => {
    if (this.json) this.print(JSON.stringify(event));
    else if (this.live) this.print(renderEvent(event, this.style));
    else this.report.add(event);
  };

  /** The first of the stop signals asks for a clean stop. A second one ends the process at once. */
  stopSignal(): AbortSignal {
    const controller = new AbortController();
    const stop = (): void => {
      for (const name of STOP_SIGNALS) process.off(name, stop);
      controller.abort();
    };
    for (const name of STOP_SIGNALS) process.on(name, stop);
    return controller.signal;
  }

  /** Prints something that is no event, as it happens. */
  say(line: object, text: string | undefined): void {
    this.print(this.json ? JSON.stringify(line) : text);
  }

  renderReport(): string {
    return this.live ? '' : this.report.render(this.style);
  }

  /** Runs the job and prints its result: as JSON lines, or as text. */
  async show<Result>(
    job: Promise<Result>,
    text: (result: Result) => string[],
    lines = (result: Result): unknown[] => [result],
  ): Promise<Result> {
    try {
      const result = await job;
      if (this.json) for (const line of lines(result)) this.print(JSON.stringify(line));
      else this.print(text(result).filter(Boolean).join('\n\n'));
      return result;
    } finally {
      this.end();
    }
  }

  end(): void {
    this.progress.clear();
    this.flush();
  }

  private print(line: string | undefined): void {
    if (line === undefined) return;
    if (this.waiting === '') setImmediate(() => this.flush());
    this.waiting += `${line}\n`;
    if (this.waiting.length >= FLUSH_CHARACTERS) this.flush();
  }

  private flush(): void {
    if (this.waiting === '') return;
    if (process.stdout.isTTY) this.progress.clear();
    if (process.stdout.writable) process.stdout.write(this.waiting);
    this.waiting = '';
  }
}
