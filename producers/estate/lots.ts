import type { Faults } from './incidents.ts';
import type { Random } from './random.ts';
import { byTable, TABLES, type TableName } from './tables.ts';

/** Rows of one table and one window, not yet written. Writing a lot twice gives the same rows twice. */
export interface Lot {
  readonly table: TableName;
  readonly windowStartMs: number;
  readonly faults: Faults;
  readonly seed: number;
  /** Rows are numbered through the run, and within their day. */
  readonly firstSerial: number;
  readonly firstOfDay: number;
  /** Ascending. */
  readonly eventMs: Float64Array;
  /** For payments: the serial of the invoice that each one pays. */
  readonly invoices?: Int32Array;
  /** Invoices from this serial on are days away. */
  readonly delayedInvoice: number;
}

export interface LotOrder extends Pick<Lot, 'table' | 'windowStartMs' | 'faults'> {
  readonly rows: number;
  readonly fromMs: number;
  readonly toMs: number;
}

/** The rest settle an invoice of an earlier day. */
const PAID_ON_ISSUE = 0.5;
const RECENT_INVOICES = 50;
/** A delayed invoice is one that will be issued this many serials later: about three days. */
const INVOICE_DELAY = 3 * TABLES.invoices.rowsPerDay;

/** Gives out serials and event times, and matches payments to invoices. */
export class LotMaker {
  private readonly serials = byTable(() => 0);
  private serialsAtMidnight = byTable(() => 0);
  /** Serial ranges of the invoices that were delivered whole; the first `settled` are of earlier days. */
  private readonly delivered: { first: number; count: number }[] = [];
  private settled = 0;

  constructor(private readonly random: Random) {}

  startDay(): void {
    this.serialsAtMidnight = { ...this.serials };
    this.settled = this.delivered.length;
  }

  /** Payments need `parent`: invoices of the same window, which the first payment then follows. */
  make({ table, windowStartMs, faults, rows, fromMs, toMs }: LotOrder, parent?: Lot): Lot {
    const firstSerial = this.serials[table];
    this.serials[table] += rows;
    if (table === 'invoices' && rows > 0 && !faults.partial)
      this.delivered.push({ first: firstSerial, count: rows });
    const eventMs = this.scatter(rows, Math.max(fromMs, parent?.eventMs[0] ?? fromMs), toMs);
    return {
      table,
      windowStartMs,
      faults,
      seed: this.random.seed(),
      firstSerial,
      firstOfDay: firstSerial - this.serialsAtMidnight[table],
      eventMs,
      invoices: parent && this.match(eventMs, parent),
      delayedInvoice: this.serials.invoices + INVOICE_DELAY,
    };
  }

  /** Sorted uniform times, made without a sort by scaling a run of exponential gaps. */
  private scatter(rows: number, fromMs: number, toMs: number): Float64Array {
    const times = new Float64Array(rows);
    let sum = 0;
    for (let row = 0; row < rows; row++) {
      sum += this.random.exponential();
      times[row] = sum;
    }
    const scale = (toMs - 1 - fromMs) / (sum + this.random.exponential());
    for (let row = 0; row < rows; row++) times[row] = fromMs + Math.floor(times[row] * scale);
    return times;
  }

  private match(paidMs: Float64Array, parent: Lot): Int32Array {
    const { random } = this;
    const invoices = new Int32Array(paidMs.length);
    for (let row = 0, issued = 1; row < paidMs.length; row++) {
      while (issued < parent.eventMs.length && parent.eventMs[issued] <= paidMs[row]) issued++;
      if (this.settled === 0 || random.chance(PAID_ON_ISSUE)) {
        invoices[row] = parent.firstSerial + issued - 1 - random.below(Math.min(issued, RECENT_INVOICES));
      } else {
        const { first, count } = this.delivered[random.below(this.settled)];
        invoices[row] = first + random.below(count);
      }
    }
    return invoices;
  }
}
