/** A live feed in nested transactions, some of them aborted, with a ledger of what it committed. */
import { setTimeout as delay } from 'node:timers/promises';
import type { Random } from '../../producers/estate/random.ts';
import { PARENT, PARTITIONS, ROW, TABLES, WINDOW_MS } from './estate.ts';
import type { Witness } from './witness.ts';

const PAUSE_MS = 400;
const ROWS_PER_SEND = 8;
const FLAWS = ['nulls', 'duplicate', 'orphan', 'late', 'undecodable', 'tombstone'] as const;
/** Rare enough that tables also pass through healthy stretches. */
const FLAW_CHANCE = 0.05;

export interface FedRecord {
  table: string;
  key: string;
  /** In hex, and "-" for a tombstone. */
  value: string;
  /** Absent when the value is no row. */
  row?: { id: string; at: number; invoice: string; amount: number | null };
}

export class Feed {
  readonly committed: FedRecord[] = [];
  readonly counts = { commits: 0, aborts: 0, abortedRecords: 0 };
  private readonly ids = new Map(TABLES.map((table) => [table, [] as string[]]));
  private abortedInvoice = 'none';
  private serial = 0;
  private paused = false;
  private stopped = false;
  private round: Promise<void> = Promise.resolve();

  constructor(
    private readonly witness: Witness,
    private readonly random: Random,
  ) {}

  /** Resolves once it has been stopped. */
  async flow(): Promise<void> {
    // Children refer only to these, which are older than any row of theirs.
    await this.witness.ask('begin', 'outer');
    await this.end(
      'outer',
      true,
      await this.send('outer', this.recordsOf(PARENT, undefined, 10 * WINDOW_MS)),
    );
    for (; !this.stopped; await delay(PAUSE_MS)) {
      if (!this.paused) this.round = this.writeRound();
      await this.round;
    }
  }

  /** Runs the job while the feed sends nothing. */
  async quietly<Result>(job: () => Promise<Result>): Promise<Result> {
    this.paused = true;
    await this.round;
    return job().finally(() => {
      this.paused = false;
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.round;
  }

  /** One transaction lies wholly inside another, on the same partitions, and either may abort. */
  private async writeRound(): Promise<void> {
    await this.witness.ask('begin', 'outer');
    const before = await this.send('outer');
    await this.witness.ask('begin', 'inner');
    await this.end('inner', this.random.chance(0.5), await this.send('inner'));
    await this.end('outer', this.random.chance(0.75), [...before, ...(await this.send('outer'))]);
  }

  private async send(producer: string, records = this.nextRecords()): Promise<FedRecord[]> {
    const words = records.map(({ table, key, value }) => [table, this.random.below(PARTITIONS), key, value]);
    await this.witness.ask('send', producer, ...words.map((each) => each.join()));
    return records;
  }

  private async end(producer: string, commit: boolean, records: FedRecord[]): Promise<void> {
    await this.witness.ask(commit ? 'commit' : 'abort', producer);
    this.counts[commit ? 'commits' : 'aborts']++;
    if (commit) this.committed.push(...records);
    else this.counts.abortedRecords += records.length;
    for (const { table, row } of records) {
      if (row && commit) this.ids.get(table)?.push(row.id);
      else if (row?.id.startsWith(PARENT) && !this.ids.get(PARENT)?.includes(row.id))
        this.abortedInvoice = row.id;
    }
  }

  private nextRecords(): FedRecord[] {
    const { random } = this;
    return TABLES.flatMap((table) =>
      this.recordsOf(table, random.chance(FLAW_CHANCE) ? random.pick(FLAWS) : undefined),
    );
  }

  private recordsOf(table: string, flaw: (typeof FLAWS)[number] | undefined, ageMs = 0): FedRecord[] {
    const { random } = this;
    const known = this.ids.get(table) ?? [];
    return Array.from({ length: ROWS_PER_SEND }, (_, at) => {
      const serial = `${table}-${this.serial++}`;
      const key = Buffer.from(serial).toString('hex');
      const mine = at === 0 ? flaw : undefined;
      if (mine === 'undecodable') return { table, key, value: 'ffff' };
      if (mine === 'tombstone') return { table, key, value: '-' };
      const row = {
        id: mine === 'duplicate' && known.length > 0 ? random.pick(known) : serial,
        at: Date.now() - ageMs - (mine === 'late' ? 5 * WINDOW_MS : 0),
        invoice: mine === 'orphan' ? this.abortedInvoice : `${PARENT}-${random.below(ROWS_PER_SEND)}`,
        amount: flaw === 'nulls' ? null : random.below(1000),
      };
      return { table, key, value: ROW.toBuffer(row).toString('hex'), row };
    });
  }
}
