/** The real command, in a child process. */
import { type ChildProcess, spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const MAIN = fileURLToPath(new URL('../../dist/src/cli/main.js', import.meta.url));

/** What stands in for `sentinel` on a command line. */
export const COMMAND = [process.execPath, MAIN];

const running = new Set<Command>();

export interface CommandOptions {
  readonly cwd?: string;
  readonly env?: Record<string, string>;
}

export class Command {
  stdout = '';
  stderr = '';
  /** The exit status, or the signal that ended it. Undefined while it runs. */
  status: number | NodeJS.Signals | undefined;
  readonly ended: Promise<this>;
  private readonly child: ChildProcess;

  constructor([file, ...args]: readonly string[], { cwd, env }: CommandOptions = {}) {
    this.child = spawn(file, args, {
      cwd,
      env: { ...process.env, LOG_LEVEL: undefined, FORCE_COLOR: undefined, ...env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    for (const name of ['stdout', 'stderr'] as const) {
      this.child[name]?.setEncoding('utf8').on('data', (text) => {
        this[name] += text;
      });
    }
    running.add(this);
    this.ended = new Promise((resolve, reject) => {
      this.child.once('error', reject).once('close', (code, signal) => {
        this.status = code ?? signal ?? undefined;
        running.delete(this);
        resolve(this);
      });
    });
  }

  /** Standard output so far. It throws on a line that is not JSON. */
  lines(type?: string) {
    const all = wholeLines(this.stdout).map((line) => JSON.parse(line));
    return type ? all.filter((line) => line.type === type) : all;
  }

  /** The log entries among standard error. */
  logs() {
    return wholeLines(this.stderr)
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  }

  /** The tables that a live run holds in a role, going by its log. */
  tables(role = 'checker'): string[] {
    const held = new Set<string>();
    for (const { msg, table } of this.logs().filter((entry) => entry.role === role)) {
      if (msg === 'taking up the table') held.add(table);
      else held.delete(table);
    }
    return [...held].sort();
  }

  signal(name: NodeJS.Signals): void {
    this.child.kill(name);
  }

  stop(name: NodeJS.Signals = 'SIGTERM'): Promise<this> {
    this.signal(name);
    return this.ended;
  }
}

function wholeLines(text: string): string[] {
  return text.split('\n').slice(0, -1);
}

export function startSentinel(args: readonly string[], options?: CommandOptions): Command {
  return new Command([...COMMAND, ...args], options);
}

export function sentinel(args: readonly string[], options?: CommandOptions): Promise<Command> {
  return startSentinel(args, options).ended;
}

export function killCommands(): Promise<unknown> {
  return Promise.all(Array.from(running, (command) => command.stop('SIGKILL')));
}

process.once('exit', killCommands);
