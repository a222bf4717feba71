/** Rows to write, and ways to read back what the runtime wrote. */
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import avro from 'avsc';
import type { Bus } from '../../../src/bus/port.ts';
import { BatchBuilder } from '../../../src/codecs/batch-builder.ts';
import { type LogRecord, recordsOf } from '../../../src/codecs/record-batch.ts';
import { buildContract, type Contract } from '../../../src/core/contract/contract.ts';
import type { ContractInput } from '../../../src/core/contract/schema.ts';
import type { Alert, Notice, QuarantineEvent, Verdict } from '../../../src/core/events.ts';

const SCHEMA_FILE = fileURLToPath(new URL('row.avsc', import.meta.url));
const rowType = avro.Type.forSchema(JSON.parse(readFileSync(SCHEMA_FILE, 'utf8')));

export const UNDECODABLE_BYTES = Buffer.from([0xff]);

export interface Row {
  id: number;
  at?: number | null;
  seen?: number | null;
  ref?: number | null;
  other?: number | null;
  note?: string | null;
}

export type Message = Omit<LogRecord, 'offset'>;

export function messageOf(row: Row, timestamp = row.at ?? 0): Message {
  return { key: Buffer.from(String(row.id)), value: rowType.toBuffer(row), timestamp, headers: [] };
}

export function batchesOf(messages: readonly Message[]): Buffer[] {
  const builder = new BatchBuilder();
  for (const { key, value, timestamp, headers } of messages) builder.add(key, value, timestamp, headers);
  return builder.finish();
}

/** Every table reads the one test schema. */
export function withSchema(input: ContractInput): ContractInput {
  const tables = Object.entries(input.tables).map(([name, table]) => [
    name,
    { schema: SCHEMA_FILE, framing: 'none', ...table },
  ]);
  return { ...input, tables: Object.fromEntries(tables) };
}

export const contractOf = (input: ContractInput): Contract => buildContract(withSchema(input));

/** By partition, with none for a topic that does not exist. */
export async function readTopic(bus: Bus, topic: string): Promise<LogRecord[][]> {
  const [info] = await bus.describe([topic]);
  return Promise.all(
    (info?.partitions ?? []).map(async ({ start, end }, partition) => {
      const records: LogRecord[] = [];
      for (let offset = start; offset < end; ) {
        const [fetched] = await bus.fetch([{ topic, partition, offset }], { maxBytes: 1 << 24, waitMs: 0 });
        records.push(...recordsOf(fetched.batches, offset));
        offset = fetched.next;
      }
      return records;
    }),
  );
}

export async function readEvents(bus: Bus, { topics }: Contract, table: string) {
  const read = async <Event extends { table: string }>(topic: string): Promise<Event[]> =>
    (await readTopic(bus, topic))
      .flat()
      .filter(({ key }) => String(key) === table)
      .map(({ value }) => JSON.parse(String(value)));
  return {
    verdicts: await read<Verdict>(topics.verdicts),
    alerts: await read<Alert>(topics.alert),
    quarantines: await read<QuarantineEvent>(topics.quarantine),
    notices: await read<Notice>(topics.notices),
  };
}

/** What the gate's three headers say. */
export function marksOf({ headers }: Pick<LogRecord, 'headers'>) {
  const [source, window, reason] = headers.slice(-3).map(([, value]) => String(value));
  const [partition, offset] = source.split(':').slice(1).map(Number);
  return { partition, offset, window, reason };
}

export const sum = (values: readonly number[]) => values.reduce((total, value) => total + value, 0);

export const recordsJudged = (verdicts: readonly Verdict[]) =>
  sum(verdicts.map((each) => each.rows + each.late + each.badTime + each.undecodable + each.tombstones));
