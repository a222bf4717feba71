/** Fetches for one table: how much at a time, and which partitions a scan thread reads instead. */
import { randomUUID } from 'node:crypto';
import type { Fetched, Position } from '../../bus/port.ts';
import { planOf, type Table, type TimeRules } from '../../core/contract/table.ts';
import { FETCH_BYTES } from '../read.ts';
import type { Context } from '../task.ts';
import type { Delivery, Scan } from '../threads/messages.ts';

/** What all tables share for one fetch each, and what one has during its turn at a backlog. */
const ALL_FETCHES_BYTES = 24 * FETCH_BYTES;
const AHEAD_BYTES = 6 * FETCH_BYTES;
const LEAST_FETCH_BYTES = FETCH_BYTES / 16;

/** With a delivery it has no batches. */
export interface Read extends Fetched {
  readonly delivery?: Delivery;
}

export interface Wanted extends Position {
  /** Set when the records need nothing but scanning, all by these rules. */
  readonly plain?: { readonly rules: TimeRules; readonly stop: number };
}

export class Intake {
  private readonly id = randomUUID();

  constructor(
    private readonly context: Context,
    private readonly table: Table,
  ) {}

  /** Returns when there is something new, or after `waitMs`. One result for each input, then for each feed. */
  next(inputs: readonly Position[], feeds: readonly Position[], waitMs: number): Promise<Read[]> {
    const { bus, contract, stopping: signal } = this.context;
    const maxBytes = this.bytesEach(
      Math.min(ALL_FETCHES_BYTES / contract.tables.size, AHEAD_BYTES),
      inputs.length,
    );
    return bus.fetch([...inputs, ...feeds], { maxBytes, waitMs, signal });
  }

  /** The same for a table that is behind, while it works on what it has. */
  async ahead(inputs: readonly Wanted[], feeds: readonly Position[]): Promise<Read[]> {
    const { bus, threads } = this.context;
    const maxBytes = this.bytesEach(AHEAD_BYTES, inputs.length);
    const fetch = (positions: readonly Position[]) => bus.fetch(positions, { maxBytes, waitMs: 0 });
    const given = inputs.map(({ plain, ...position }) => {
      if (!plain || !threads?.takesNext()) return undefined;
      const job = { scan: this.scanBy(plain.rules), position, stop: plain.stop, maxBytes };
      return threads
        .read(job)
        .then(async (delivery) =>
          delivery ? { ...delivery, batches: [], delivery } : (await fetch([position]))[0],
        );
    });
    const [own, ...delivered] = await Promise.all([
      fetch([...inputs.filter((_, at) => !given[at]), ...feeds]),
      ...given,
    ]);
    let taken = 0;
    return [...delivered.map((read) => read ?? own[taken++]), ...own.slice(taken)];
  }

  private bytesEach(bytes: number, partitions: number): number {
    const share = Math.floor(bytes / Math.max(1, partitions));
    return this.context.fetchBytes ?? Math.min(FETCH_BYTES, Math.max(LEAST_FETCH_BYTES, share));
  }

  private scanBy(rules: TimeRules): Scan {
    const { topic, schemaFile, olderSchemaFiles, framing, format, envelope, keyFormat, keySchemaFile, key } =
      this.table;
    return {
      id: `${this.id} ${rules.timezone} ${rules.time}`,
      source: {
        topic,
        schemaFile,
        olderSchemaFiles,
        framing,
        format,
        envelope,
        keyFormat,
        keySchemaFile,
        key,
      },
      plan: planOf(this.table.reads, rules),
    };
  }
}
