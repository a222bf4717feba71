/**
 * Writer schemas for single-object encoding, kept on a compacted topic. A fingerprint ignores logical types,
 * so entries are scoped by data topic, and there the first schema with a fingerprint keeps it.
 */
import { z } from 'zod';
import type { Bus } from '../../bus/port.ts';
import { canonicalForm, crc64, readingForm } from '../../codecs/avro/canonical.ts';
import type { AvroType } from '../../codecs/avro/model.ts';
import { parseSchema } from '../../codecs/avro/parse-schema.ts';
import { BatchBuilder } from '../../codecs/batch-builder.ts';
import { type LogRecord, recordsOf } from '../../codecs/record-batch.ts';
import { SentinelError } from '../../core/errors.ts';

const FORMAT_VERSION = 1;
const FETCH = { maxBytes: 4 * 1024 * 1024, waitMs: 200 };

const Entry = z.object({
  version: z.literal(FORMAT_VERSION),
  topic: z.string(),
  fingerprint: z.string(),
  schema: z.unknown(),
});

export class SchemaTopic {
  private readonly schemas = new Map<string, unknown>();
  private topicId: string | undefined;
  private offsets: number[] = [];
  private reading: Promise<void> = Promise.resolve();

  constructor(
    private readonly bus: Bus,
    readonly name: string,
  ) {}

  /** As of the last `refresh`. */
  find(dataTopic: string, fingerprint: string): AvroType | undefined {
    const schema = this.schemas.get(`${dataTopic}/${fingerprint}`);
    return schema === undefined ? undefined : parseSchema(schema);
  }

  /** Takes in all that was stored before this call. */
  refresh(): Promise<void> {
    const read = () => this.readToEnd();
    this.reading = this.reading.then(read, read);
    return this.reading;
  }

  /** Returns the schema's fingerprint. */
  async store(dataTopic: string, schema: unknown): Promise<string> {
    const type = parseSchema(schema);
    const fingerprint = crc64(canonicalForm(type));
    const form = readingForm(type);
    await this.refresh();
    if (!this.find(dataTopic, fingerprint)) {
      await this.bus.ensureTopics([{ name: this.name, partitions: 1, compact: true, retentionMs: Infinity }]);
      // Rivals for one fingerprint get different keys, so that compaction cannot drop the winner.
      const key = `${dataTopic}/${fingerprint}/${crc64(form)}`;
      const value = JSON.stringify({ version: FORMAT_VERSION, topic: dataTopic, fingerprint, schema });
      const builder = new BatchBuilder();
      builder.add(Buffer.from(key), Buffer.from(value), Date.now());
      await this.bus.append([{ topic: this.name, partition: 0, batches: builder.finish() }]);
      await this.refresh();
    }
    const stored = this.find(dataTopic, fingerprint);
    if (stored && readingForm(stored) !== form) {
      throw new SentinelError(
        'schema',
        `Topic ${dataTopic} already has a schema that differs from this one only in its logical types, so ` +
          'readers could not tell their rows apart. Rename the record or the field, or use a schema registry.',
      );
    }
    return fingerprint;
  }

  private async readToEnd(): Promise<void> {
    const [info] = await this.bus.describe([this.name]);
    if (info?.id !== this.topicId) {
      this.topicId = info?.id;
      this.offsets = [];
      this.schemas.clear();
    }
    for (const [partition, { start, end }] of info?.partitions.entries() ?? []) {
      for (let offset = Math.max(start, this.offsets[partition] ?? 0); offset < end; ) {
        const [fetched] = await this.bus.fetch([{ topic: this.name, partition, offset }], FETCH);
        if (fetched.outOfRange) {
          throw new SentinelError('busy', `Topic ${this.name} was truncated while being read. Try again.`);
        }
        for (const record of recordsOf(fetched.batches, offset)) this.take(record, partition);
        offset = fetched.next;
        this.offsets[partition] = offset;
      }
    }
  }

  private take({ offset, value }: LogRecord, partition: number): void {
    if (value === null) return;
    try {
      const { topic, fingerprint, schema } = Entry.parse(JSON.parse(value.toString()));
      const key = `${topic}/${fingerprint}`;
      if (!this.schemas.has(key)) this.schemas.set(key, schema);
    } catch (cause) {
      throw new SentinelError(
        'corrupt',
        `Offset ${offset} of ${this.name}, partition ${partition}, is not a stored schema of format version ` +
          `${FORMAT_VERSION}. Upgrade if a newer release wrote it; else name a topic that holds only schemas.`,
        { cause },
      );
    }
  }
}
