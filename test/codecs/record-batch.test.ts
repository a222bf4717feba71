import { createRequire } from 'node:module';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BatchBuilder } from '../../src/codecs/batch-builder.ts';
import {
  AT,
  ATTRIBUTE,
  parseBatch,
  readInt64,
  recordsOf,
  sealBatch,
  splitBatches,
  writeInt64,
} from '../../src/codecs/record-batch.ts';
import { hasCode } from '../../src/core/errors.ts';

const kafkajs = (path) => createRequire(import.meta.url)(`kafkajs/src/protocol/${path}`);
const SEEDED = { seed: 20_270_104, numRuns: 200 };

// The default compares buffers a byte at a time, which takes seconds here.
expect.addEqualityTesters([(a, b) => (Buffer.isBuffer(a) && Buffer.isBuffer(b) ? a.equals(b) : undefined)]);

const bytes = fc.oneof(
  fc.uint8Array({ maxLength: 30 }).map((array) => Buffer.from(array)),
  // Either side of the lengths at which a varint grows.
  fc.constantFrom(63, 64, 8191, 8192).map((length) => Buffer.alloc(length, 'xyz')),
);
const recordsWith = (timestamp, headers) =>
  fc.array(fc.record({ key: fc.option(bytes), value: fc.option(bytes), timestamp, headers }), {
    minLength: 1,
  });
const anyRecords = recordsWith(
  fc.oneof(fc.maxSafeInteger(), fc.integer(), fc.integer({ min: -70, max: 70 })),
  fc.array(fc.tuple(fc.string({ unit: 'grapheme' }), fc.option(bytes)), { maxLength: 3 }),
);
/** kafkajs keeps headers in an object, and writes no null ones. */
const plainRecords = recordsWith(
  fc.integer({ min: 0, max: 4e12 }),
  fc.uniqueArray(fc.tuple(fc.constantFrom('id', 'é', ''), bytes), { selector: ([name]) => name }),
);

function build(records, builder = new BatchBuilder()) {
  for (const { key, value, timestamp, headers } of records) builder.add(key, value, timestamp, headers);
  return builder.finish();
}

const read = (batches) => [...recordsOf(batches.map(parseBatch))];
const withoutOffsets = (records) => records.map(({ offset: _, ...record }) => record);
const plain = (timestamp, value = Buffer.from('v')) => ({ key: null, value, timestamp, headers: [] });

describe('a built batch', () => {
  test('reads back as it was written, also from a builder that is used again', () => {
    const builder = new BatchBuilder();
    const roundTrip = fc.property(anyRecords, (records) => {
      expect(withoutOffsets(read(build(records, builder)))).toEqual(records);
    });
    fc.assert(roundTrip, SEEDED);
    expect(builder.finish()).toEqual([]);
  });

  test('is read alike by kafkajs, and has the checksum that kafkajs computes', async () => {
    const [Decoder, decode] = [kafkajs('decoder'), kafkajs('recordBatch/v0/decoder')];
    const agrees = fc.asyncProperty(plainRecords, fc.nat(2 ** 45), async (records, baseOffset) => {
      const [batch] = build(records);
      writeInt64(batch, AT.baseOffset, baseOffset);
      const decoded = await decode(new Decoder(batch));
      expect(decoded).toMatchObject({
        lastOffsetDelta: records.length - 1,
        maxTimestamp: String(Math.max(...records.map(({ timestamp }) => timestamp))),
        producerId: '-1',
        records: records.map(({ key, value, timestamp }, at) => ({
          key,
          value,
          timestamp: String(timestamp),
          offset: String(baseOffset + at),
        })),
      });
      expect(decoded.records.map(({ headers }) => Object.entries(headers))).toEqual(
        records.map((r) => r.headers),
      );
      expect(batch.readUInt32BE(AT.crc)).toBe(kafkajs('recordBatch/crc32C')(batch.subarray(AT.attributes)));
    });
    await fc.assert(agrees, SEEDED);
  });

  test('stays near 512 KB unless one record is larger', () => {
    const sizes = [200_000, 200_000, 200_000, 900_000, 10];
    const batches = build(sizes.map((size) => plain(1, Buffer.alloc(size))));
    expect(batches.map((batch) => read([batch]).map(({ value }) => value?.length))).toEqual([
      [200_000, 200_000],
      [200_000],
      [900_000],
      [10],
    ]);
  });

  test('drops fractions of a millisecond, and refuses a timestamp that is no time', () => {
    const timestamps = read(build([10.5, 11, 9.25].map((time) => plain(time)))).map((r) => r.timestamp);
    expect(timestamps).toEqual([10, 11, 9]);
    for (const time of [Number.NaN, Infinity, 2 ** 63]) {
      expect(() => build([plain(1), plain(time)])).toThrow(`timestamp ${time}`);
    }
  });
});

describe('reading', () => {
  test('agrees with what kafkajs writes, gaps in offsets included', async () => {
    const [encodeRecord, { RecordBatch }] = [kafkajs('recordBatch/record/v0'), kafkajs('recordBatch/v0')];
    const agrees = fc.asyncProperty(plainRecords, async (records) => {
      const firstTimestamp = Math.min(...records.map(({ timestamp }) => timestamp));
      const encoded = records.map(({ key, value, timestamp, headers }, at) =>
        encodeRecord({
          key,
          value,
          headers: Object.fromEntries(headers),
          offsetDelta: at * 50,
          timestampDelta: timestamp - firstTimestamp,
        }),
      );
      const offsets = { firstOffset: 2 ** 40, lastOffsetDelta: (records.length - 1) * 50 };
      const { buffer } = await RecordBatch({ ...offsets, firstTimestamp, records: encoded });
      expect(read([buffer])).toEqual(records.map((record, at) => ({ ...record, offset: 2 ** 40 + at * 50 })));
    });
    await fc.assert(agrees, SEEDED);
  });

  test('handles 64-bit fields as Buffer does', () => {
    const agrees = fc.property(fc.maxSafeInteger(), (value) => {
      const field = Buffer.alloc(8);
      writeInt64(field, 0, value);
      expect([field.readBigInt64BE(), readInt64(field, 0)]).toEqual([BigInt(value), value]);
    });
    fc.assert(agrees, SEEDED);
  });

  test("starts at the offset asked for, and gives the broker's time when the batch says so", () => {
    const [batch] = build([plain(5), plain(9), plain(7)]);
    batch.writeInt16BE(ATTRIBUTE.logAppendTime, AT.attributes);
    sealBatch(batch);
    expect([...recordsOf([parseBatch(batch)], 1)]).toMatchObject([
      { offset: 1, timestamp: 9 },
      { offset: 2, timestamp: 9 },
    ]);
  });

  test('leaves out a last batch that is cut anywhere, and refuses an impossible length', () => {
    const [first, second] = [...build([plain(1)]), ...build([plain(2), plain(3)])];
    const both = Buffer.concat([first, second]);
    for (let cut = 0; cut < both.length; cut++) {
      expect(splitBatches(both.subarray(0, cut))).toEqual(cut < first.length ? [] : [first]);
    }
    expect(splitBatches(both)).toEqual([first, second]);
    both.writeInt32BE(-12, AT.length);
    expect(() => splitBatches(both)).toThrow('shorter than a batch header');
  });

  test('notices any changed bit from the format number on', () => {
    const [batch] = build([plain(1), plain(2)]);
    for (let bit = AT.magic * 8; bit < batch.length * 8; bit++) {
      const changed = Buffer.from(batch);
      changed[bit >> 3] ^= 1 << (bit & 7);
      expect(() => parseBatch(changed)).toThrow(expect.objectContaining({ code: 'corrupt' }));
    }
  });

  test('gives every record or a clear error when a sealed batch holds nonsense', () => {
    let refused = 0;
    const survives = fc.property(plainRecords, fc.nat(12), fc.nat(255), (records, at, byte) => {
      const [batch] = build(records);
      batch[AT.records + at] = byte;
      sealBatch(batch);
      let count = records.length;
      try {
        count = read([batch]).length;
      } catch (error) {
        if (!hasCode(error, 'corrupt')) throw error;
        refused++;
      }
      expect(count).toBe(records.length);
    });
    fc.assert(survives, SEEDED);
    expect(refused).toBeGreaterThan(0);
  });
});
