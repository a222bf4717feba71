/** Small keyed values on a compacted topic, as plain JSON that any client can read. No transaction is needed. */
import type { Bus } from '../../bus/port.ts';
import { BatchBuilder } from '../../codecs/batch-builder.ts';
import { parseOrNothing } from '../../codecs/json/readings.ts';
import type { TailRecord } from '../topic-tail.ts';
import { foreignRecord, STATE_FORMAT } from './blob.ts';

/** A null value deletes its key. */
export async function appendNotes(
  bus: Bus,
  topic: string,
  notes: readonly (readonly [key: string, value: object | null])[],
): Promise<void> {
  if (notes.length === 0) return;
  const builder = new BatchBuilder();
  for (const [key, value] of notes) {
    const bytes = value && Buffer.from(JSON.stringify({ format: STATE_FORMAT, ...value }));
    builder.add(Buffer.from(key), bytes, Date.now());
  }
  await bus.append([{ topic, partition: 0, batches: builder.finish() }]);
}

export function readNote<Note>({ topic, offset, value }: TailRecord): Note | null {
  if (!value) return null;
  const { format, ...note } = Object(parseOrNothing(String(value)));
  if (format !== STATE_FORMAT) throw foreignRecord(`Topic ${topic}, offset ${offset}`);
  return note;
}
