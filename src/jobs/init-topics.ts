/** Topics as sources of samples. They are only fetched from: no group is joined, and nothing is written. */
import type { Bus, Position } from '../bus/port.ts';
import type { RecordBatch } from '../codecs/record-batch.ts';
import type { Contract } from '../core/contract/contract.ts';
import { suggest } from '../core/contract/values.ts';
import { hasCode, SentinelError } from '../core/errors.ts';
import type { Choice, Envelope } from '../core/profile/draft.ts';
import { tableNames } from '../core/profile/names.ts';
import { recordKeyOf, recordKeyReadings } from '../core/profile/record-key.ts';
import { Sample } from '../core/profile/sample.ts';
import { BLOCK_ROWS, type ColumnRequest } from '../core/rows.ts';
import { batchesToEnd } from '../runtime/read.ts';
import type { SchemaCatalog, SchemaSource } from '../runtime/schemas/index.ts';
import { keyPathOf, type PayloadSettings } from '../runtime/schemas/payload-settings.ts';
import { OWN_TOPIC } from '../runtime/state/topics.ts';
import type { Borrowed } from './init-borrow.ts';
import { leavesOf, MOST_COLUMNS, type Source } from './init-source.ts';
import { catalogOf } from './workspace.ts';

type Payloads = SchemaSource & PayloadSettings;

/** Of one read of one topic, after decompression. */
const MOST_BYTES = 1024 ** 3;
/** Compaction leaves gaps in offsets, so a stretch of them may hold few records. It is then made this much longer. */
const WIDENING = 8;

export async function topicSources(
  bus: Bus,
  patterns: readonly string[],
  borrowed: Borrowed,
  most: number,
): Promise<Source[]> {
  const topics = await matchTopics(bus, patterns, borrowed.contract);
  if (topics.length > most)
    throw new SentinelError(
      'limit',
      `${topics.length} topics match, and the limit is ${most}. Narrow the pattern.`,
    );
  const catalog = catalogOf(borrowed.contract, bus);
  const names = tableNames(topics);
  const sources: Source[] = [];
  for (const [at, topic] of topics.entries())
    sources.push(await topicSource(bus, catalog, names[at], topic, borrowed));
  return sources;
}

async function matchTopics(bus: Bus, patterns: readonly string[], contract: Contract): Promise<string[]> {
  const all = (await bus.topicNames()).sort();
  const written = Object.values(contract.topics);
  const isFeed = (topic: string): boolean =>
    !topic.startsWith('_') &&
    !written.includes(topic) &&
    !all.includes(/^(.+)\.(clean|quarantine)$/.exec(topic)?.[1] ?? '') &&
    !all.includes(`${OWN_TOPIC.exec(topic)?.[1]}.commands`);
  const matches = patterns.flatMap((pattern) => {
    const found = pattern.includes('*')
      ? all.filter((topic) => isFeed(topic) && fits(topic, pattern))
      : all.filter((topic) => topic === pattern);
    if (found.length > 0) return found;
    const advice =
      suggest(pattern, all.filter(isFeed)) || 'There are none that this user may see. Check --brokers.';
    throw new SentinelError('usage', `No topic matches "${pattern}". ${advice}`);
  });
  return [...new Set(matches)];
}

/** `*` stands for any text, and nothing else is special. */
function fits(topic: string, pattern: string): boolean {
  const [head, ...parts] = pattern.split('*');
  const tail = parts.pop() ?? '';
  let at = head.length;
  for (const part of parts) {
    at = topic.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return topic.startsWith(head) && topic.endsWith(tail) && at <= topic.length - tail.length;
}

async function topicSource(
  bus: Bus,
  catalog: SchemaCatalog,
  name: string,
  topic: string,
  borrowed: Borrowed,
): Promise<Source> {
  const timezone = borrowed.timezone.value;
  const { table, reading } = borrowed.tableLike((each) => each.topic === topic);
  const read = (source: Payloads, columns: readonly ColumnRequest[], records: number) =>
    readTails(bus, catalog, source, { columns, timezone }, records);
  /** The columns of recent records, and a few of those records. */
  async function peek(source: Payloads) {
    const scanner = await catalog.scanner(source, { columns: [], timezone });
    const columns = new Set<string>();
    const sample = await readTails(
      bus,
      catalog,
      source,
      { columns: [], timezone },
      BLOCK_ROWS,
      async (batches) => {
        for (const column of (await scanner.columns(batches)) ?? []) columns.add(column);
      },
    );
    return { columns: [...columns], sample };
  }

  const bare = { ...table, topic };
  const { columns, sample } = await peek(bare);
  // Reading a topic's settings takes a right of its own, which is not worth failing for.
  const isCompacted = await bus.isCompacted(topic).catch((error) => {
    if (hasCode(error, 'denied')) return false;
    throw error;
  });
  const found = table?.envelope ? undefined : envelopeOf(columns, sample, isCompacted);
  const envelope = table?.envelope ?? found?.value;
  const source = { ...bare, envelope };
  const inner = found ? (await peek(source)).columns : columns;
  const isMeta = (column: string): boolean =>
    envelope === 'debezium' ? column.startsWith('$') : keyPathOf(column) !== undefined;
  const leaves = leavesOf(inner.filter((column) => !isMeta(column)));
  const mayBeKey = leaves.slice(0, MOST_COLUMNS);
  const recordKey =
    envelope && recordKeyOf(await read(source, recordKeyReadings(mayBeKey), BLOCK_ROWS), mayBeKey);
  const notes = sample.records === 0 ? ['Run `sentinel init` again once it has some.'] : [];
  if (sample.rows === 0 && sample.undecodable > 0)
    notes.push(
      'Name a registry with --registry, or with -c a contract in which a table has this topic and its `schema`.',
    );
  return {
    name: table?.name ?? name,
    topic,
    origin: `topic ${topic}`,
    reading: { ...reading, ...(found && { envelope: found }) },
    envelope,
    recordKey,
    columns: [...(recordKey ?? []).filter(isMeta), ...leaves],
    notes,
    read: (wanted, records) => read(source, wanted, records),
  };
}

function envelopeOf(
  columns: readonly string[],
  sample: Sample,
  isCompacted: boolean,
): Choice<Envelope> | undefined {
  if (
    columns.includes('op') &&
    columns.includes('after') &&
    (columns.includes('before') || columns.includes('source'))
  )
    return { value: 'debezium', why: 'Records have op, before and after. Columns are those of the row.' };
  if (isCompacted)
    return { value: 'upsert', why: 'The topic is compacted, so a key that comes again is an update.' };
  if (sample.tombstones > 0)
    return { value: 'upsert', why: 'It has tombstones, so a key that comes again is an update.' };
  return undefined;
}

/** The same share of the end of every partition, so that all cover about the same time. */
async function readTails(
  bus: Bus,
  catalog: SchemaCatalog,
  source: Payloads,
  plan: Sample['plan'],
  records: number,
  onBatches?: (batches: readonly RecordBatch[]) => Promise<void>,
): Promise<Sample> {
  const { topic } = source;
  const [info] = await bus.describe([topic]);
  if (!info) throw new SentinelError('gone', `Topic ${topic} was deleted while it was read. Try again.`);
  const scanner = await catalog.scanner(source, plan);
  const offsets = info.partitions.reduce((sum, { start, end }) => sum + end - start, 0);
  for (let share = Math.min(1, records / offsets); ; share = Math.min(1, share * WIDENING)) {
    const sample = new Sample(plan);
    sample.complete = share === 1;
    for (const [partition, { start, end }] of info.partitions.entries()) {
      if (start === end) continue;
      const position: Position = { topic, partition, offset: end - Math.ceil((end - start) * share) };
      const part = (end - start) / offsets;
      const mostRecords = sample.records + Math.max(BLOCK_ROWS, 2 * records * part);
      let bytes = 0;
      for await (const { batches, from } of batchesToEnd(bus, position)) {
        if (from >= end) break;
        if (bytes > MOST_BYTES * part || sample.records > mostRecords) {
          sample.complete = false;
          break;
        }
        if (bytes === 0) await onBatches?.(batches);
        await scanner.scan(batches, from, end, (block) => sample.add(partition, block));
        for (const batch of batches) bytes += batch.records.length;
        if ((batches.at(-1)?.lastOffset ?? -1) >= end - 1) break;
      }
    }
    if (share === 1 || sample.rows * WIDENING >= records || sample.records * 2 >= records) return sample;
  }
}
