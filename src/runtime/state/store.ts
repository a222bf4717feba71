/** Two ways to keep blobs on a compacted topic: named slots that are overwritten, and a log that is trimmed. */
import type { Bus } from '../../bus/port.ts';
import type { Outbox } from '../outbox.ts';
import { recordsToEnd } from '../read.ts';
import { type Blob, BlobAssembler, packBlob } from './blob.ts';

export function writeSlot(outbox: Outbox, topic: string, slot: string, value: unknown): void {
  for (const [part, bytes] of packBlob(JSON.stringify(value)).entries())
    outbox.put(topic, 0, `${slot}/${part}`, bytes);
}

/** The latest blob of each slot. An owner reads `settled`, to be sure of its predecessor's last commit. */
export async function readSlots(bus: Bus, topic: string, settled: boolean): Promise<Map<string, Blob>> {
  const slots = new Map<string, Blob>();
  const assembler = new BlobAssembler(topic);
  for await (const record of recordsToEnd(bus, { topic, partition: 0, offset: 0 }, settled)) {
    const blob = assembler.add(record);
    if (blob) slots.set(String(record.key).split('/')[0], blob);
  }
  return slots;
}

/** The numbers that key a log's records, from the first that is still kept up to the next. */
export interface LogSpan {
  first: number;
  next: number;
}

export function appendToLog(outbox: Outbox, topic: string, span: LogSpan, records: readonly Buffer[]): void {
  for (const bytes of records) outbox.put(topic, 0, String(span.next++), bytes);
}

export function trimLog(outbox: Outbox, topic: string, span: LogSpan, before: number): void {
  while (span.first < before) outbox.put(topic, 0, String(span.first++), null);
}

export async function* readLog(
  bus: Bus,
  topic: string,
  offset: number,
  settled = false,
): AsyncGenerator<Blob> {
  const assembler = new BlobAssembler(topic);
  for await (const record of recordsToEnd(bus, { topic, partition: 0, offset }, settled)) {
    const blob = assembler.add(record);
    if (blob) yield blob;
  }
}
