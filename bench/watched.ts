/** A running process in any language, measured from outside by the Linux kernel's own accounts. */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Usage } from './measure.ts';
import { SENTINEL } from './measure.ts';

/** USER_HZ, the unit of the times in /proc. */
const TICKS_PER_SECOND = 100;
/** A process that is silent for this long is stuck. */
const GIVE_UP_MS = 15 * 60_000;
const KEPT_ERROR_CHARACTERS = 4000;

export class Watched {
  private readonly startedMs = performance.now();
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly lines: AsyncIterator<string>;
  private readonly closed: Promise<unknown>;
  private errors = '';

  constructor(private readonly command: readonly string[]) {
    const child = spawn(command[0], command.slice(1), { env: { ...process.env, LOG_LEVEL: 'warn' } });
    const note = (text: unknown): void => {
      this.errors = `${this.errors}${text}`.slice(-KEPT_ERROR_CHARACTERS);
    };
    const kill = () => child.kill('SIGKILL');
    process.once('exit', kill);
    child.on('error', note).stderr.on('data', note);
    child.stdin.on('error', note);
    this.child = child;
    this.lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
    this.closed = new Promise((resolve) => child.once('close', resolve)).then(() =>
      process.off('exit', kill),
    );
  }

  tell(line: string): void {
    this.child.stdin.write(`${line}\n`);
  }

  /** The next line of its output that is a JSON object. Rejects if the process ends first. */
  async next<Line>(): Promise<Line> {
    const giveUp = setTimeout(() => {
      this.errors += `It gave no answer in ${GIVE_UP_MS / 60_000} minutes, and was stopped.`;
      this.child.kill('SIGKILL');
    }, GIVE_UP_MS);
    try {
      for (let line = await this.lines.next(); !line.done; line = await this.lines.next()) {
        if (line.value.startsWith('{"')) return JSON.parse(line.value);
      }
    } finally {
      clearTimeout(giveUp);
    }
    await this.closed;
    throw new Error(
      `${this.command[0]} ... ${this.command.slice(-2).join(' ')} ended early.\n${this.errors}`,
    );
  }

  /** Since it started, over all its threads. */
  usage(): Usage {
    const seconds = (performance.now() - this.startedMs) / 1000;
    const read = (name: string) => readFileSync(`/proc/${this.child.pid}/${name}`, 'utf8');
    // After the program's name come the state and ten more fields, then its own and its children's times.
    const ticks = read('stat')
      .replace(/^.*\) /s, '')
      .split(' ')
      .slice(11, 15)
      .map(Number);
    return {
      seconds,
      cpuSeconds: ticks.reduce((sum, each) => sum + each) / TICKS_PER_SECOND,
      peakMegabytes: Number(/^VmHWM:\s*(\d+)/m.exec(read('status'))?.[1]) / 1024,
    };
  }

  /** Since an earlier reading. The peak is still that of its whole life. */
  usageSince(before: Usage): Usage {
    const now = this.usage();
    return { ...now, seconds: now.seconds - before.seconds, cpuSeconds: now.cpuSeconds - before.cpuSeconds };
  }

  async end(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.closed;
  }
}

export function liveChecker(contract: string, brokers: string): Watched {
  return new Watched([process.execPath, SENTINEL, 'run', '-c', contract, '--brokers', brokers, '--json']);
}
