import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { expect, vi } from 'vitest';
import { stringify } from 'yaml';
import { commandLine } from '../../src/jobs/workspace.ts';
import { COMMAND, Command, sentinel, startSentinel } from '../support/cli.ts';

/** Its name has a space and a quote, which the commands that are printed must survive. */
export function newFolder(): string {
  return mkdtempSync(join(tmpdir(), "sentinel e2e's-"));
}

export function eventually<Result>(probe: () => Result | Promise<Result>): Promise<Result> {
  return vi.waitFor(probe, { timeout: 60_000, interval: 100 });
}

/** A failure shows what the command had to say. */
export function expectStatus(command: Command, ...statuses: number[]): Command {
  expect(statuses, command.stderr).toContain(command.status);
  return command;
}

/** A folder with a contract. Its name and topics are its own, so that it can share a broker. */
export class Project {
  readonly folder = newFolder();
  readonly name = `e2e-${randomBytes(4).toString('hex')}`;
  readonly contract = join(this.folder, 'sentinel.yaml');
  private files = 0;

  /** Without brokers it is on the embedded log. */
  constructor(
    readonly brokers: string[] | undefined,
    settings,
  ) {
    this.configure(settings);
  }

  configure(settings): void {
    const { name, brokers } = this;
    const own = ['verdicts', 'alert', 'quarantine', 'notices'].map((kind) => [kind, this.topic(kind)]);
    const tables = Object.entries<object>(settings.tables).map(([table, given]) => [
      table,
      { topic: this.topic(table), ...given },
    ]);
    const kafka = brokers && { brokers, sessionTimeout: '6s' };
    const contract = { name, kafka, topics: Object.fromEntries(own), ...settings };
    writeFileSync(this.contract, stringify({ ...contract, tables: Object.fromEntries(tables) }));
  }

  topic(suffix: string): string {
    return `${this.name}.${suffix}`;
  }

  /** Writes the rows as CSV, and returns TABLE=PATH. */
  file(table: string, rows: object[]): string {
    const path = join(this.folder, `${table}-${this.files++}.csv`);
    writeFileSync(path, [Object.keys(rows[0]), ...rows.map(Object.values)].map((row) => `${row}\n`).join(''));
    return `${table}=${path}`;
  }

  run(command: string, ...args: string[]): Promise<Command> {
    return sentinel([command, '-c', this.contract, ...args]);
  }

  async produce(tables: Record<string, object[]>, partitions = 2): Promise<void> {
    const files = Object.entries(tables).map(([table, rows]) => this.file(table, rows));
    expectStatus(await this.run('produce', ...files, '--partitions', String(partitions)), 0);
  }

  runToEnd(): Promise<Command> {
    return this.run('run', '--until-end', '--json');
  }

  /** An instance, which ends with the test file at the latest. */
  start(...args: string[]): Command {
    return startSentinel(['run', '-c', this.contract, '--json', ...args]);
  }

  async status() {
    return expectStatus(await this.run('status', '--json'), 0, 1).lines()[0];
  }

  /** Each byte of its output is one character. */
  kcat(args: string[], input?: Buffer): string {
    const options = { input, encoding: 'latin1', maxBuffer: 2 ** 28 } as const;
    return execFileSync('kcat', ['-b', String(this.brokers), '-q', ...args], options);
  }

  /** A topic's committed records, as kcat sees them. */
  consume(topic: string): { key: string; payload: string; headers: Record<string, string> }[] {
    const lines = this.kcat(['-C', '-t', topic, '-e', '-J', '-X', 'fetch.wait.max.ms=10']).split('\n');
    return lines.filter(Boolean).map((line) => {
      const { key, payload, headers = [] } = JSON.parse(Buffer.from(line, 'latin1').toString());
      const pairs = headers.flatMap((name, at) => (at % 2 ? [] : [[name, headers[at + 1]]]));
      return { key, payload, headers: Object.fromEntries(pairs) };
    });
  }
}

/** Gives a command line to a shell that has `sentinel` on its path. */
export function runInShell(line: string): Promise<Command> {
  const bin = newFolder();
  const script = `#!/bin/sh\n${commandLine(COMMAND).replace('sentinel', 'exec')} "$@"\n`;
  writeFileSync(join(bin, 'sentinel'), script, { mode: 0o755 });
  return new Command(['sh', '-c', line], { env: { PATH: `${bin}${delimiter}${process.env.PATH}` } }).ended;
}

export const START_MS = Date.parse('2024-03-01T12:00:00Z');
export const ROWS_PER_WINDOW = 50;

/** The start of the nth two-second window. */
export const windowStart = (window: number) => new Date(START_MS + 2000 * window).toISOString();

/** Rows that fill the two-second windows from `from` up to `to`. In the `broken` ones every amount is null. */
export function rowsOf(from: number, to: number, broken: number[] = []) {
  return Array.from({ length: (to - from) * ROWS_PER_WINDOW }, (_, at) => {
    const id = from * ROWS_PER_WINDOW + at;
    const time = new Date(START_MS + (id * 2000) / ROWS_PER_WINDOW).toISOString();
    return { id, at: time, amount: broken.includes(Math.floor(id / ROWS_PER_WINDOW)) ? '' : 100 + id };
  });
}

export const ORDERS = { time: 'at', key: ['id'], nulls: { amount: '1%' } };
/** Only rows close windows here, so a slow machine changes no verdict. */
export const BY_ROWS = { window: '2s', grace: '1s', idle: '1h' };
