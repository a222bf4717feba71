/** Times whole processes, start-up included. */
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { printRow, whole } from './table.ts';

export const SENTINEL = fileURLToPath(new URL('../dist/src/cli/main.js', import.meta.url));
const USAGE = new URL('usage.mjs', import.meta.url).href;

/** What contenders must agree on. */
export interface Counts {
  rows: number;
  nulls: number;
  duplicates: number;
  orphans: number;
}

export interface Usage {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly peakMegabytes: number;
}

export interface Measured extends Usage {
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

export function middleOf<Run extends Usage>(runs: readonly Run[]): Run {
  return runs.toSorted((a, b) => a.seconds - b.seconds)[runs.length >> 1];
}

/** The run with the median wall time. */
export async function medianOf(runs: number, args: () => readonly string[]): Promise<Measured> {
  const all: Measured[] = [];
  while (all.length < runs) all.push(await measure(args()));
  return middleOf(all);
}

export function untilEnd(contract: string, ...flags: string[]): string[] {
  return [SENTINEL, 'run', '-c', contract, '--until-end', '--json', ...flags];
}

export function countsOf({ lines }: Pick<Measured, 'lines'>): Counts {
  const counts = { rows: 0, nulls: 0, duplicates: 0, orphans: 0 };
  for (const event of lines.map((line) => JSON.parse(line))) {
    if (event.type !== 'verdict' || event.table !== 'orders') continue;
    counts.rows += event.rows;
    for (const { check, count } of event.checks) if (check in counts) counts[check as keyof Counts] += count;
  }
  return counts;
}

export function cellsOf(records: number, { seconds, cpuSeconds, peakMegabytes }: Usage) {
  return {
    Rows: whole(records),
    Seconds: seconds.toFixed(2),
    'Rows/s': whole(records / seconds),
    'CPU s': cpuSeconds.toFixed(1),
    'Peak MB': whole(peakMegabytes),
  };
}

export function report(name: string, records: number, usage: Usage, note = ''): void {
  printRow(name, cellsOf(records, usage), note);
}
