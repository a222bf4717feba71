import type { Write } from '../../src/bus/port.ts';
import { BatchBuilder } from '../../src/codecs/batch-builder.ts';
import type { Ledger } from './ledger.ts';
import type { DriftReferences } from './reference.ts';
import { type Delivery, Shipment } from './shipment.ts';
import { byTable, TABLE_NAMES, type TableName } from './tables.ts';

export interface Tick {
  readonly nowMs: number;
  /** What arrived since the tick before, parents first. A record's timestamp is its arrival. */
  readonly writes: Write[];
  readonly rows: number;
  /** Tables whose owner clears any quarantine now. */
  readonly clears: string[];
}

/** Holds the rows that are on their way, and lets them out in the order of their arrival. */
export class Outbox {
  private readonly pending = byTable((): Shipment[] => []);
  private readonly builders: BatchBuilder[];

  constructor(
    partitions: number,
    private readonly ledger: Ledger,
    private readonly references: DriftReferences,
  ) {
    this.builders = Array.from({ length: partitions }, () => new BatchBuilder());
  }

  send(delivery: Delivery): void {
    const { lot } = delivery;
    const shipment = new Shipment(delivery, this.ledger.talliesFor(lot), this.references[lot.table]?.edges);
    this.pending[lot.table].push(shipment);
  }

  tick(nowMs: number, clears: string[] = []): Tick {
    const writes: Write[] = [];
    let rows = 0;
    for (const topic of TABLE_NAMES) {
      const arrived = this.unload(topic, nowMs);
      this.ledger.rows[topic] += arrived;
      rows += arrived;
      for (const [partition, builder] of this.builders.entries()) {
        const batches = builder.finish();
        if (batches.length > 0) writes.push({ topic, partition, batches });
      }
    }
    return { nowMs, writes, rows, clears };
  }

  private unload(table: TableName, nowMs: number): number {
    const pending = this.pending[table];
    let rows = 0;
    for (;;) {
      // On a tie the older shipment goes first, which keeps a backlog in the order of its windows.
      let first: Shipment | undefined;
      let firstMs = Infinity;
      let secondMs = Infinity;
      for (const shipment of pending) {
        const arrivalMs = shipment.nextArrivalMs;
        secondMs = Math.min(secondMs, Math.max(arrivalMs, firstMs));
        if (arrivalMs >= firstMs) continue;
        first = shipment;
        firstMs = arrivalMs;
      }
      if (!first || firstMs > nowMs) break;
      rows += first.unload(Math.min(secondMs, nowMs), this.builders);
    }
    this.pending[table] = pending.filter((shipment) => shipment.nextArrivalMs < Infinity);
    return rows;
  }
}
