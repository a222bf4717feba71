/** A worker thread that fetches partitions, verifies and expands their batches, and scans them into columns. */
import { resolve } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { Arena } from '../../codecs/arena.ts';
import { type Parcel, packBlock } from '../../codecs/block-parcel.ts';
import { catalogOf, openBus } from '../connect.ts';
import type { RecordScanner } from '../schemas/index.ts';
import type { Answer, Delivery, Order, ThreadSetup } from './messages.ts';

const { settings, home, brokers, folder }: ThreadSetup = workerData;
const access = { ...settings, locate: () => 'contract', resolvePath: (path: string) => resolve(home, path) };
const bus = await openBus(access, { brokers, folder });
const catalog = catalogOf(access, bus);
const scanners = new Map<string, Promise<RecordScanner>>();
const spareMemory: ArrayBuffer[] = [];

const answer = (message: Answer): void => parentPort?.postMessage(message);

async function deliver({ scan, position, stop, maxBytes, memory }: Order): Promise<Delivery> {
  const scanner = scanners.get(scan.id) ?? catalog.scanner(scan.source, scan.plan);
  scanners.set(scan.id, scanner);
  const reader = await scanner;
  const raw = new Arena(spareMemory.pop() ?? new ArrayBuffer(0), (bytes) => new ArrayBuffer(bytes));
  const [{ batches, ...range }] = await bus.fetch([position], { maxBytes, waitMs: 0, allocate: raw.take });
  const columns = new Arena(memory, (bytes) => new SharedArrayBuffer(bytes));
  const parcels: Parcel[] = [];
  await reader.scan(batches, position.offset, Math.min(range.next, stop), (block) =>
    parcels.push(packBlock(block, columns.take)),
  );
  spareMemory.push(raw.memory);
  return { ...range, parcels, memory: columns.memory };
}

parentPort?.on('message', async (order: Order) =>
  answer({ number: order.number, delivery: await deliver(order).catch(() => undefined) }),
);
answer('ready');
