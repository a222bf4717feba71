/** Times whole processes, start-up included. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

export const SENTINEL = fileURLToPath(new URL('../dist/src/cli/main.js', import.meta.url));
const USAGE = new URL('usage.mjs', import.meta.url).href;

/** What contenders must agree on. */
export interface Counts {
  rows: number;
  nulls: number;
  duplicates: number;
  orphans: number;
}

export interface Measured {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly peakMegabytes: number;
  readonly lines: readonly string[];
}

export function start(args: readonly string[]): ChildProcess {
  return spawn(process.execPath, ['--import', USAGE, ...args], {
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    env: { ...process.env, LOG_LEVEL: 'warn' },
  });
}

export function linesOf(child: ChildProcess): AsyncIterable<string> {
  return createInterface({ input: child.stdout as Readable });
}

export async function measure(args: readonly string[]): Promise<Measured> {
  const startedMs = performance.now();
  const child = start(args);
  const [out, errors, usage] = [1, 2, 3].map((descriptor) => text(child.stdio[descriptor] as Readable));
  const [status] = await once(child, 'exit');
  const seconds = (performance.now() - startedMs) / 1000;
  if (status !== 0 && !(status === 1 && args[0] === SENTINEL))
    throw new Error(`${args.join(' ')}\n${await errors}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(await usage);
  const lines = (await out).trimEnd().split('\n');
  return { seconds, cpuSeconds: (userCPUTime + systemCPUTime) / 1e6, peakMegabytes: maxRSS / 1024, lines };
}

/** Each contender's run with the median wall time. They take turns, so that none has the colder broker. */
export async function mediansOf(
  runs: number,
  contenders: readonly (() => readonly string[])[],
): Promise<Measured[]> {
  const all = contenders.map((): Measured[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [at, args] of contenders.entries()) all[at].push(await measure(args()));
  }
  return all.map((own) => own.sort((a, b) => a.seconds - b.seconds)[own.length >> 1]);
}

export async function medianOf(runs: number, args: () => readonly string[]): Promise<Measured> {
  return (await mediansOf(runs, [args]))[0];
}

export function countsOf({ lines }: Measured): Counts {
  const counts = { rows: 0, nulls: 0, duplicates: 0, orphans: 0 };
  for (const event of lines.map((line) => JSON.parse(line))) {
    if (event.type !== 'verdict' || event.table !== 'orders') continue;
    counts.rows += event.rows;
    for (const { check, count } of event.checks) if (check in counts) counts[check as keyof Counts] += count;
  }
  return counts;
}

/** Prints one line of the table, and returns the rows a second. */
export function report(
  name: string,
  records: number,
  { seconds, cpuSeconds, peakMegabytes }: Measured,
  note = '',
): number {
  const perSecond = records / seconds;
  const cells = [
    records.toLocaleString('en'),
    seconds.toFixed(2),
    Math.round(perSecond).toLocaleString('en'),
    cpuSeconds.toFixed(1),
    peakMegabytes.toFixed(0),
  ];
  printRow(name, cells, note);
  return perSecond;
}

export function printRow(name: string, cells: readonly string[], note = ''): void {
  console.log(`${name.padEnd(40)}${cells.map((cell) => cell.padStart(11)).join('')}  ${note}`.trimEnd());
}
