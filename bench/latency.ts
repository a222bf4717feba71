/** From sending the row that closes a window to a read_committed consumer holding that window's alert. */
import { setTimeout as delay } from 'node:timers/promises';
import { Kafka, logLevel } from 'kafkajs';
import type { Write } from '../src/bus/port.ts';
import type { Alert } from '../src/core/events.ts';
import { MINUTE_MS } from '../src/core/time/zone.ts';
import type { Bench } from './bench.ts';
import { SHAPES, type Shape, START_MS, WINDOW_MS } from './shapes.ts';
import { printRow, whole } from './table.ts';
import { liveChecker } from './watched.ts';

const ROWS_PER_SECOND = 100_000;
const SEND_EVERY_MS = 10;
const ROWS_PER_WINDOW = 50_000;
/** A child's window closes when its parent's watermark, one grace behind, is one grace past the end. */
const CLOSES_AFTER_MS = 2 * 5 * MINUTE_MS;
/** Their alerts are not counted: the checker is joining its group and compiling. */
const WARM_WINDOWS = 8;
const MOST_WINDOWS = 120;
const GIVE_UP_MS = MINUTE_MS;

/** Every other window has no emails, so each window opens an incident or resolves one. */
const FLAPPING: Shape = {
  ...SHAPES.plain,
  stepMs: () => WINDOW_MS / ROWS_PER_WINDOW,
  row(index, random) {
    const row = SHAPES.plain.row(index, random);
    return Math.floor(index / ROWS_PER_WINDOW) % 2 ? { ...row, email: null } : row;
  },
};

export async function latency(bench: Bench): Promise<void> {
  const { bus, brokers } = await bench.kafka();
  const windows = Math.min(MOST_WINDOWS, WARM_WINDOWS + Math.ceil(bench.rows / ROWS_PER_WINDOW));
  const data = bench.dataset((windows + 0.9) * ROWS_PER_WINDOW, FLAPPING);
  const topic = data.topic('alert');
  await data.createTopics(bus);
  await bus.ensureTopics([{ name: topic, partitions: 1 }]);
  // Encoded beforehand, so that the producer takes little from the cores that the checker runs on.
  const shipments = [...data.shipments((ROWS_PER_SECOND * SEND_EVERY_MS) / 1000)];

  const readMs = new Map<number, number>();
  const consumer = new Kafka({ brokers: brokers.split(','), logLevel: logLevel.NOTHING }).consumer({
    groupId: topic,
    readUncommitted: false,
    maxWaitTimeInMs: 500,
  });
  const contract = data.contract({ clearAfter: 1 }, { topics: { alert: topic } });
  const checker = liveChecker(contract, brokers);
  try {
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
      autoCommit: false,
      async eachMessage({ message }) {
        const alert: Alert = JSON.parse(String(message.value));
        const window = (Date.parse(alert.at) - START_MS) / WINDOW_MS - 1;
        if (alert.column === 'email' && !readMs.has(window)) readMs.set(window, performance.now());
      },
    });
    // The clock starts once the checker is known to be judging.
    const first = shipments.findIndex(({ reachedMs }) => reachedMs > START_MS + 2 * WINDOW_MS);
    for (const { writes } of shipments.splice(0, first)) await bus.append(writes);
    await checker.next();

    const before = checker.usage();
    const sentMs: number[] = [];
    const startedMs = performance.now();
    for (let sent = 0; sent < shipments.length; ) {
      await delay(Math.max(0, startedMs + sent * SEND_EVERY_MS - performance.now()));
      // A row is timed from when it was due, so a slow broker cannot hide a wait by holding the producer back.
      const due = Math.max(sent + 1, Math.floor((performance.now() - startedMs) / SEND_EVERY_MS) + 1);
      const sending = shipments.slice(sent, due).map(({ writes, reachedMs }, at) => {
        const closed = Math.floor((reachedMs - CLOSES_AFTER_MS - START_MS) / WINDOW_MS) - 1;
        sentMs[closed] ??= startedMs + (sent + at) * SEND_EVERY_MS;
        return writes;
      });
      await bus.append(byPartition(sending.flat()));
      sent = due;
    }
    const { seconds, cpuSeconds } = checker.usageSince(before);

    const counted = Array.from({ length: windows - WARM_WINDOWS }, (_, at) => WARM_WINDOWS + at);
    for (
      const deadline = Date.now() + GIVE_UP_MS;
      !counted.every((window) => readMs.has(window));
      await delay(50)
    ) {
      if (Date.now() > deadline)
        throw new Error(`No alert came for windows ${counted.filter((each) => !readMs.has(each))}.`);
    }
    const waits = counted
      .map((window) => (readMs.get(window) as number) - sentMs[window])
      .sort((a, b) => a - b);
    const percentile = (share: number): string => whole(waits[Math.ceil(share * waits.length) - 1]);
    printRow(
      'Closing row to readable alert',
      {
        'Orders/s': whole((shipments.length * ROWS_PER_SECOND * SEND_EVERY_MS) / 1000 / seconds),
        Alerts: whole(waits.length),
        'p50 ms': percentile(0.5),
        'p99 ms': percentile(0.99),
        'Most ms': percentile(1),
        'CPU, cores': (cpuSeconds / seconds).toFixed(2),
      },
      waits.length < 100 ? 'too few alerts for a p99: raise --rows' : '',
    );
  } finally {
    await Promise.all([checker.end(), consumer.disconnect()]);
  }
}

function byPartition(writes: readonly Write[]): Write[] {
  const merged = new Map<string, Write>();
  for (const write of writes) {
    const key = `${write.topic}/${write.partition}`;
    merged.set(key, { ...write, batches: [...(merged.get(key)?.batches ?? []), ...write.batches] });
  }
  return [...merged.values()];
}
