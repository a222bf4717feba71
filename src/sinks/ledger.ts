/** The pager's memory: maps whose changes are committed together, one record for each changed entry. */
import type { Bus, GroupOffsets, Writer } from '../bus/port.ts';
import { BatchBuilder } from '../codecs/batch-builder.ts';
import { recordsToEnd } from '../runtime/read.ts';
import { type Blob, BlobAssembler, packBlob } from '../runtime/state/blob.ts';

/** Its values are plain JSON. After changing one in place, `set` it again. It keeps the order of writing. */
export class Shelf<Value> {
  constructor(
    private readonly name: string,
    readonly entries: Map<string, Value>,
    private readonly changes: Map<string, unknown>,
  ) {}

  get(key: string): Value | undefined {
    return this.entries.get(key);
  }

  set(key: string, value: Value): void {
    this.entries.set(key, value);
    this.changes.set(`${this.name} ${key}`, value);
  }

  delete(key: string): void {
    if (this.entries.delete(key)) this.changes.set(`${this.name} ${key}`, undefined);
  }
}

export class Ledger {
  /** Go with the next commit that has changes, for lag tools. */
  offsets: GroupOffsets | undefined;
  private readonly changes = new Map<string, unknown>();
  private readonly shelves = new Map<string, Shelf<unknown>>();
  private last: Promise<void> = Promise.resolve();

  private constructor(
    private readonly topic: string,
    private readonly writer: Writer,
  ) {}

  /** The writer has fenced the last pager, so this reads all that that one committed. */
  static async open(bus: Bus, topic: string, writer: Writer): Promise<Ledger> {
    const blobs = new Map<string, Blob>();
    const assembler = new BlobAssembler(topic);
    for await (const record of recordsToEnd(bus, { topic, partition: 0, offset: 0 }, true)) {
      const key = String(record.key).replace(/ \d+$/, '');
      const blob = assembler.add(record);
      if (blob) blobs.set(key, blob);
      else if (!record.value) blobs.delete(key);
    }
    const ledger = new Ledger(topic, writer);
    for (const [key, blob] of blobs) {
      const [name] = key.split(' ');
      ledger.shelf(name).entries.set(key.slice(name.length + 1), blob.header());
    }
    return ledger;
  }

  /** Its name has no space. */
  shelf<Value>(name: string): Shelf<Value> {
    const shelf = this.shelves.get(name) ?? new Shelf(name, new Map(), this.changes);
    this.shelves.set(name, shelf);
    return shelf as Shelf<Value>;
  }

  /** Resolves once every change so far is stored. After one failure, all later calls fail. */
  commit(): Promise<void> {
    this.last = this.last.then(() => this.write());
    return this.last;
  }

  private async write(): Promise<void> {
    if (this.changes.size === 0) return;
    const builder = new BatchBuilder();
    for (const [key, value] of this.changes) {
      const parts = value === undefined ? [null] : packBlob(JSON.stringify(value));
      for (const [part, bytes] of parts.entries())
        builder.add(Buffer.from(`${key} ${part}`), bytes, Date.now());
    }
    this.changes.clear();
    await this.writer.commit([{ topic: this.topic, partition: 0, batches: builder.finish() }], this.offsets);
  }
}
