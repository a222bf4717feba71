import { DAY_MS, SECOND_MS } from '../../src/core/time/zone.ts';
import { faultsAt, type Plan } from './incidents.ts';
import { type Lot, LotMaker } from './lots.ts';
import type { Outbox, Tick } from './outbox.ts';
import { randomFor } from './random.ts';
import type { Settings } from './settings.ts';
import { byTable, drawDayFactor, expectedRows, TABLE_NAMES } from './tables.ts';
import { GRACE_MS, LOOK_MS } from './time.ts';

/** Most rows are prompt; the others overtake them out of order, well inside the grace. */
const LANES = [
  { share: 0.96, lagMs: 200 },
  { share: 0.03, lagMs: 20 * SECOND_MS },
  { share: 0.01, lagMs: 150 * SECOND_MS },
];
/** A quiet table's time runs on from its last arrival, so a straggler at the very end would delay the last close. */
const FINAL_LANES = [{ share: 1, lagMs: LANES[0].lagMs }];
const RESEND_MS = 45 * SECOND_MS;

/** Rows flow all day. There is a tick as each window's grace runs out, and another when a child may close it. */
export function* streamTicks(settings: Settings, plan: Plan, outbox: Outbox): Generator<Tick> {
  const { startMs, endMs, windowMs } = settings;
  const random = randomFor(settings.seed, 'rows');
  const maker = new LotMaker(random);
  let dayFactors = byTable(() => 1);

  for (let windowStartMs = startMs; windowStartMs < endMs; windowStartMs += windowMs) {
    if (windowStartMs % DAY_MS === 0) {
      maker.startDay();
      dayFactors = byTable(() => drawDayFactor(random));
    }
    const toMs = windowStartMs + windowMs;
    const lanes = endMs - toMs <= windowMs ? FINAL_LANES : LANES;
    let promptInvoices: Lot | undefined;
    for (const table of TABLE_NAMES) {
      const faults = faultsAt(plan.incidents, table, windowStartMs);
      const mean = expectedRows(settings, table, windowStartMs) * dayFactors[table];
      const notBeforeMs = faults.outage?.landsMs ?? 0;
      for (const [lane, { share, lagMs }] of lanes.entries()) {
        // A table's verdicts run from its first row to its last, so neither end of the run is left empty.
        const atLeast = lane === 0 && (windowStartMs === startMs || toMs === endMs) ? 1 : 0;
        const rows = Math.max(random.poisson(mean * share), atLeast);
        const order = { table, windowStartMs, faults, rows, fromMs: windowStartMs, toMs };
        const lot = maker.make(order, table === 'payments' ? promptInvoices : undefined);
        if (table === 'invoices' && lane === 0) promptInvoices = lot;
        outbox.send({ lot, lagMs, notBeforeMs, copy: false });
        if (faults.double) outbox.send({ lot, lagMs: lagMs + RESEND_MS, notBeforeMs, copy: true });
      }
    }
    // This closes the window before, and carries the first minutes of this one.
    if (windowStartMs === startMs) continue;
    yield outbox.tick(windowStartMs + LOOK_MS);
    yield outbox.tick(windowStartMs + LOOK_MS + GRACE_MS);
  }
  yield outbox.tick(endMs + LOOK_MS);
}
