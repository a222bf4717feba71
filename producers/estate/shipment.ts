import type { BatchBuilder } from '../../src/codecs/batch-builder.ts';
import { AvroWriter } from './avro-writer.ts';
import type { Tally } from './ledger.ts';
import type { Lot } from './lots.ts';
import { Random } from './random.ts';
import { bucketOf } from './reference.ts';
import { Draft, ROW_WRITERS } from './rows.ts';
import { drawAmount, TABLES } from './tables.ts';

/** A row arrives `lagMs` after its event time, and not before `notBeforeMs`. */
export interface Delivery {
  readonly lot: Lot;
  readonly lagMs: number;
  readonly notBeforeMs: number;
  /** The second sending of a double load. */
  readonly copy: boolean;
}

const out = new AvroWriter();

/** A lot on its way. Its rows are made only as they arrive, with its faults applied. */
export class Shipment {
  private readonly random: Random;
  private readonly draft = new Draft();
  private readonly nullRates: number[];
  private next = 0;

  constructor(
    private readonly delivery: Delivery,
    private readonly tallies: readonly Tally[],
    private readonly edges: readonly number[] | undefined,
  ) {
    const { seed, table, faults } = delivery.lot;
    this.random = new Random(seed);
    this.nullRates = TABLES[table].nulls.map(({ column, rate }) =>
      faults.schema?.column === column ? rate + (1 - rate) * faults.schema.size : rate,
    );
  }

  /** Infinity once every row has gone. */
  get nextArrivalMs(): number {
    const { lot, lagMs, notBeforeMs } = this.delivery;
    return this.next < lot.eventMs.length ? Math.max(lot.eventMs[this.next] + lagMs, notBeforeMs) : Infinity;
  }

  /** Writes the rows that arrive up to `untilMs`, and returns how many there were. */
  unload(untilMs: number, partitions: readonly BatchBuilder[]): number {
    const { random, draft, nullRates } = this;
    const { lot } = this.delivery;
    const { partial, price, orphans } = lot.faults;
    const { amounts } = TABLES[lot.table];
    const writeRow = ROW_WRITERS[lot.table];
    let rows = 0;
    for (let arrivalMs = this.nextArrivalMs; arrivalMs <= untilMs; arrivalMs = this.nextArrivalMs) {
      const row = this.next++;
      if (partial && !random.chance(partial.size)) continue;
      const delayed = orphans !== undefined && random.chance(orphans.size);
      draft.serial = lot.firstSerial + row;
      draft.serialInDay = lot.firstOfDay + row;
      draft.eventMs = lot.eventMs[row];
      draft.firstIsNull = random.chance(nullRates[0]);
      draft.secondIsNull = random.chance(nullRates[1]);
      if (amounts) draft.amount = drawAmount(random, amounts, price?.size ?? 0);
      if (lot.invoices) draft.invoice = delayed ? lot.delayedInvoice + row : lot.invoices[row];
      writeRow(out, draft, random);
      partitions[draft.serial % partitions.length].add(null, out.finish(), arrivalMs);
      if (this.tallies.length > 0) this.count(delayed);
      rows++;
    }
    return rows;
  }

  private count(delayed: boolean): void {
    const { draft, edges } = this;
    const { lot, copy } = this.delivery;
    const { nulls, amounts } = TABLES[lot.table];
    const amountIsNull = draft.secondIsNull && nulls[1].column === amounts?.column;
    for (const tally of this.tallies) {
      tally.rows++;
      if (copy) tally.copies++;
      if (draft.firstIsNull) tally.nulls[0]++;
      else if (delayed) tally.orphans++;
      if (draft.secondIsNull) tally.nulls[1]++;
      if (edges && !amountIsNull) tally.buckets[bucketOf(edges, draft.amount)]++;
    }
  }
}
