/** One live instance with 100 tables: its memory through a backlog, then its CPU with nothing to do. */
import { setTimeout as delay } from 'node:timers/promises';
import type { SentinelEvent } from '../src/core/events.ts';
import { HOUR_MS } from '../src/core/time/zone.ts';
import type { Bench } from './bench.ts';
import { cellsOf } from './measure.ts';
import { START_MS } from './shapes.ts';
import { printRow } from './table.ts';
import { liveChecker } from './watched.ts';

const TABLES = 100;
/** Of 48 hours. A live instance leaves open the windows that a thin partition has not passed. */
const CAUGHT_UP_MS = START_MS + 44 * HOUR_MS;
const SETTLE_MS = 5000;
const IDLE_MS = 20_000;

export async function manyTables(bench: Bench): Promise<void> {
  const { bus, brokers } = await bench.kafka();
  const pairs = Array.from({ length: TABLES / 2 }, () => bench.dataset(bench.rows / (TABLES / 2)));
  for (const pair of pairs) await pair.writeTo(bus);
  const tables = Object.assign({}, ...pairs.map((pair, at) => pair.tables({}, `t${at}-`)));
  const contract = pairs[0].contract({}, { tables });
  const checker = liveChecker(contract, brokers);
  try {
    const behind = new Set(Object.keys(tables));
    let judged = 0;
    while (behind.size > 0) {
      const event = await checker.next<SentinelEvent>();
      if (event.type !== 'verdict') continue;
      judged += event.rows;
      if (Date.parse(event.end) >= CAUGHT_UP_MS) behind.delete(event.table);
    }
    const loaded = checker.usage();
    // An unread pipe would stop it. This ends, with an error, when the checker does.
    (async () => {
      for (;;) await checker.next();
    })().catch(() => {});
    await delay(SETTLE_MS);
    const settled = checker.usage();
    await delay(IDLE_MS);
    const { cpuSeconds, seconds, peakMegabytes } = checker.usageSince(settled);
    printRow(`${TABLES} tables of 6 partitions`, {
      ...cellsOf(judged, { ...loaded, peakMegabytes }),
      'Idle, % of a core': ((100 * cpuSeconds) / seconds).toFixed(1),
    });
  } finally {
    await checker.end();
  }
}
