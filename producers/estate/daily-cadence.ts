import { DAY_MS, HOUR_MS, SECOND_MS } from '../../src/core/time/zone.ts';
import { EARLIEST_LANDING_MS, faultsAt, type Plan } from './incidents.ts';
import { type Lot, LotMaker } from './lots.ts';
import type { Outbox, Tick } from './outbox.ts';
import { randomFor } from './random.ts';
import type { Settings } from './settings.ts';
import { drawDayFactor, expectedRows, TABLE_NAMES } from './tables.ts';
import { LAST_DEADLINE_MS, SETTLED_MS, WARN_DEADLINE_MS } from './time.ts';

const OWNERS_ROUND_MS = 5 * HOUR_MS;
const CLEAR_PROBABILITY = 0.75;
/** A large load comes in parts a second apart, so that no tick holds all of it. */
const PART_ROWS = 60_000;
/** Twice this many seconds still end within the minute of the landing. */
const MAX_PARTS = 20;

/** One load a table lands each morning. There is a tick whenever the checker could decide something. */
export function* dailyTicks(settings: Settings, plan: Plan, outbox: Outbox): Generator<Tick> {
  const random = randomFor(settings.seed, 'rows');
  const owners = randomFor(settings.seed, 'owners');
  const maker = new LotMaker(random);

  for (const [day, dueMs] of plan.dueMs.entries()) {
    const windowStartMs = settings.startMs + day * DAY_MS;
    const clears = TABLE_NAMES.filter(() => owners.chance(CLEAR_PROBABILITY));
    yield outbox.tick(windowStartMs + OWNERS_ROUND_MS, clears);

    maker.startDay();
    const moments = new Set([WARN_DEADLINE_MS, LAST_DEADLINE_MS].map((ms) => windowStartMs + ms + SECOND_MS));
    let invoices: Lot | undefined;
    for (const table of TABLE_NAMES) {
      const faults = faultsAt(plan.incidents, table, windowStartMs);
      const rows = expectedRows(settings, table, windowStartMs) * drawDayFactor(random);
      const parts = Math.min(Math.ceil(rows / PART_ROWS), MAX_PARTS);
      const partMs = Math.floor(EARLIEST_LANDING_MS / parts);
      const lots = Array.from({ length: parts }, (_, part) => {
        const fromMs = windowStartMs + part * partMs;
        const order = {
          table,
          windowStartMs,
          faults,
          rows: Math.round(rows / parts),
          fromMs,
          toMs: fromMs + partMs,
        };
        return maker.make(order, table === 'payments' ? invoices : undefined);
      });
      if (table === 'invoices') invoices = lots[0];

      const landsMs = faults.outage?.landsMs ?? dueMs[table];
      const sent = faults.double ? [...lots, ...lots] : lots;
      for (const [index, lot] of sent.entries()) {
        const notBeforeMs = landsMs + index * SECOND_MS;
        outbox.send({ lot, lagMs: 0, notBeforeMs, copy: index >= parts });
        moments.add(notBeforeMs);
        if (index === sent.length - 1) moments.add(notBeforeMs + SETTLED_MS);
      }
    }
    for (const nowMs of [...moments].sort((a, b) => a - b)) yield outbox.tick(nowMs);
  }
  yield outbox.tick(settings.endMs + SETTLED_MS);
}
