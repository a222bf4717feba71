/** The fields of each table, in the order of its schema. */

import { DAY_MS } from '../../src/core/time/zone.ts';
import type { AvroWriter } from './avro-writer.ts';
import type { Random } from './random.ts';
import type { TableName } from './tables.ts';

/** The parts of a row that the checks look at. One draft is reused for a whole lot. */
export class Draft {
  serial = 0;
  serialInDay = 0;
  eventMs = Number.NaN;
  firstIsNull = false;
  secondIsNull = false;
  amount = Number.NaN;
  invoice = 0;
}

const CITIES = ['Mumbai', 'Delhi', 'Pune', 'Chennai', 'Kolkata', 'Jaipur', 'Kochi', 'Indore'];
const FIRMS = ['Apex', 'Banyan', 'Coral', 'Delta', 'Lotus', 'Monsoon', 'Saffron', 'Zenith'].flatMap((name) =>
  ['Traders', 'Textiles', 'Logistics', 'Foods', 'Motors', 'Pharma'].map((trade) => `${name} ${trade}`),
);
const CREDIT_DAYS = [15, 30, 30, 45, 60];
/** Customers and accounts that predate the run. */
const EXISTING_CUSTOMERS = 850_000;

/** An index into an enum of four symbols, the first being the most common. */
function symbol(random: Random): number {
  return Math.floor(4 * random.next() ** 2);
}

function dateOf(timeMs: number): number {
  return Math.floor(timeMs / DAY_MS);
}

export const ROW_WRITERS: Record<TableName, (out: AvroWriter, row: Draft, random: Random) => void> = {
  customers(out, row, random) {
    const customer = EXISTING_CUSTOMERS + row.serial;
    out.id('CUS-', customer, 7);
    out.long(row.eventMs);
    out.text(random.pick(FIRMS));
    if (out.optional(row.firstIsNull)) out.id('accounts', customer, 7, '@example.com');
    if (out.optional(row.secondIsNull)) out.id('27AAACX', random.below(10_000), 4, 'A1Z5');
    out.text(random.pick(CITIES));
    out.int(symbol(random));
    out.int(random.pick(CREDIT_DAYS));
  },
  invoices(out, row, random) {
    out.id('INV-', row.serial, 8);
    out.long(row.eventMs);
    out.id('CUS-', random.below(EXISTING_CUSTOMERS), 7);
    if (out.optional(row.firstIsNull)) out.id('PO-', random.below(1e6), 6);
    if (out.optional(row.secondIsNull)) out.int(dateOf(row.eventMs) + random.pick(CREDIT_DAYS));
    out.double(row.amount);
    out.int(symbol(random));
    out.int(1 + random.below(12));
  },
  payments(out, row, random) {
    out.id('PAY-', row.serial, 8);
    out.long(row.eventMs);
    if (out.optional(row.firstIsNull)) out.id('INV-', row.invoice, 8);
    if (out.optional(row.secondIsNull)) out.id('UTR', random.below(1e9), 9);
    out.double(row.amount);
    out.int(symbol(random));
    out.text(random.pick(CITIES));
    out.boolean(random.chance(0.9));
  },
  arrears_snapshot(out, row, random) {
    out.int(dateOf(row.eventMs));
    out.id('ACC-', row.serialInDay, 7);
    out.long(row.eventMs);
    if (out.optional(row.firstIsNull)) out.int(symbol(random));
    if (out.optional(row.secondIsNull)) out.double(row.amount);
    out.int(1 + random.below(180));
    out.text(CITIES[row.serialInDay % CITIES.length]);
    out.boolean(random.chance(0.03));
  },
};
