/** Chains and manifests as files: three for each table, in one folder. */
import * as fs from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { SentinelError } from '../../core/errors.ts';
import { freshLedger, type LedgerOptions, type LedgerState } from './ledger.ts';
import type { AuditStore } from './store.ts';

const LOGS = ['audit', 'releases'] as const;
type Log = (typeof LOGS)[number];

/** Replacing it commits what was appended to the two logs, up to `bytes`. */
interface Saved {
  readonly ledger: LedgerState;
  readonly bytes: Record<Log, number>;
}

export type Lines = Pick<LedgerOptions, 'onEntry' | 'onManifest'>;

const WRITE_CHARACTERS = 1 << 20;

export class AuditFolder implements AuditStore {
  constructor(readonly place: string) {}

  async state(table: string): Promise<LedgerState | undefined> {
    return this.saved(table)?.ledger;
  }

  entries(table: string): AsyncIterable<string> {
    return linesOf(this.logPath(table, 'audit'));
  }

  manifests(table: string): AsyncIterable<string> {
    return linesOf(this.logPath(table, 'releases'));
  }

  /** One writer at a time. `work` changes the state in place, and nothing counts unless it returns. */
  async update(
    table: string,
    work: (state: LedgerState, lines: Lines) => void | Promise<void>,
  ): Promise<void> {
    const lock = this.lock(table);
    try {
      const saved = this.saved(table) ?? this.begin(table);
      const [audit, releases] = LOGS.map((log) => new Appender(this.logPath(table, log), saved.bytes[log]));
      await work(saved.ledger, {
        onEntry: (line) => audit.add(line),
        onManifest: (line) => releases.add(line),
      });
      this.save(table, {
        ledger: saved.ledger,
        bytes: { audit: audit.finish(), releases: releases.finish() },
      });
    } catch (error) {
      throw this.explain(error);
    } finally {
      fs.rmSync(lock);
    }
  }

  private lock(table: string): string {
    const path = join(this.place, `${table}.lock`);
    try {
      fs.mkdirSync(this.place, { recursive: true });
      fs.writeFileSync(path, `${process.pid}\n`, { flag: 'wx' });
      return path;
    } catch (error) {
      if (!fs.existsSync(path)) throw this.explain(error);
      throw new SentinelError(
        'busy',
        `Another command is writing the audit log of ${table}. If none is, delete ${path}.`,
      );
    }
  }

  private begin(table: string): Saved {
    if (LOGS.some((log) => fs.existsSync(this.logPath(table, log)))) throw this.damaged(table, 'is missing');
    return this.save(table, { ledger: freshLedger(), bytes: { audit: 0, releases: 0 } });
  }

  private save(table: string, saved: Saved): Saved {
    const path = this.statePath(table);
    fs.writeFileSync(`${path}.new`, JSON.stringify(saved), { flush: true });
    fs.renameSync(`${path}.new`, path);
    return saved;
  }

  private saved(table: string): Saved | undefined {
    const path = this.statePath(table);
    if (!fs.existsSync(path)) return undefined;
    try {
      const saved: Saved = JSON.parse(fs.readFileSync(path, 'utf8'));
      if (saved.ledger.head.seq >= 0 && saved.bytes.audit >= 0) return saved;
    } catch {}
    throw this.damaged(table, 'cannot be read');
  }

  private damaged(table: string, how: string): SentinelError {
    return new SentinelError(
      'corrupt',
      `${this.statePath(table)} ${how}. Restore it, or use another folder.`,
    );
  }

  private explain(cause: unknown): unknown {
    if (!(cause instanceof Error && 'syscall' in cause)) return cause;
    return new SentinelError('file', `Cannot write to ${this.place}: ${cause.message}.`, { cause });
  }

  private statePath(table: string): string {
    return join(this.place, `${table}.state.json`);
  }

  private logPath(table: string, log: Log): string {
    return join(this.place, `${table}.${log}.jsonl`);
  }
}

class Appender {
  private waiting = '';

  /** What lies past `committed` was left by a command that was interrupted. It is set aside, never deleted. */
  constructor(
    private readonly path: string,
    committed: number,
  ) {
    if ((fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0) <= committed) return;
    fs.copyFileSync(path, `${path}.${Date.now()}.unfinished`);
    fs.truncateSync(path, committed);
  }

  add(line: string): void {
    this.waiting += `${line}\n`;
    if (this.waiting.length >= WRITE_CHARACTERS) this.write(false);
  }

  /** Returns the file's length. */
  finish(): number {
    this.write(true);
    return fs.statSync(this.path).size;
  }

  private write(flush: boolean): void {
    fs.appendFileSync(this.path, this.waiting, { flush });
    this.waiting = '';
  }
}

async function* linesOf(path: string): AsyncGenerator<string> {
  if (!fs.existsSync(path)) return;
  const input = fs.createReadStream(path);
  try {
    for await (const line of createInterface({ input, crlfDelay: Infinity })) if (line) yield line;
  } catch (cause) {
    throw new SentinelError('file', `Cannot read ${path}: ${(cause as Error).message}.`, { cause });
  } finally {
    input.destroy();
  }
}
