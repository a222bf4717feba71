/** The headers that the gate adds after a row's own, written and read in place. */
import { startsWith } from '../../codecs/avro/wire.ts';
import { type BatchBuilder, encodeHeaders } from '../../codecs/batch-builder.ts';
import type { Header, LogRecord, RecordCursor } from '../../codecs/record-batch.ts';

const [SOURCE, WINDOW, REASON] = ['sentinel.source', 'sentinel.window', 'sentinel.reason'];
const NAMES = [SOURCE, WINDOW, REASON];
const WINDOW_NAME = Buffer.from(WINDOW);
const ZERO = 0x30;

export const UNDECODABLE_REASON = 'UNDECODABLE';
export const RELEASED_REASON = 'RELEASED';

export interface GateMarks {
  /** topic:partition:offset */
  readonly source: string;
  /** The start of the row's window. */
  readonly window: string;
  /** The window's status, UNDECODABLE or RELEASED. */
  readonly reason: string;
}

/** What a card's `tag` action puts on a window's rows. */
export interface Tagging {
  /** The checks that fired, as `name` or `name:column`. */
  readonly tags: readonly string[];
  readonly weight: number;
}

function header(name: string, text: string): Header {
  return [name, Buffer.from(text)];
}

/** Marks one partition's rows of one window. They differ only in the digits of their offset. */
export class Marker {
  private readonly tagged: readonly Header[];
  private readonly rest: Buffer;
  private encoded: Buffer = Buffer.alloc(0);
  private offset = Infinity;
  /** The first offset that needs one more digit. */
  private limit = 0;

  constructor(
    private readonly topic: string,
    private readonly partition: number,
    window: string,
    reason: string,
    tagging?: Tagging,
  ) {
    this.tagged = tagging
      ? [
          header('sentinel.tags', JSON.stringify(tagging.tags)),
          header('sentinel.weight', String(tagging.weight)),
        ]
      : [];
    this.rest = encodeHeaders([header(WINDOW, window), header(REASON, reason)]);
  }

  /** Returns the size of the copy, roughly. */
  copy(cursor: RecordCursor, into: BatchBuilder): number {
    const { offset } = cursor;
    if (offset === this.offset + 1 && offset < this.limit) {
      const { encoded } = this;
      let digit = encoded.length - this.rest.length - 1;
      for (; encoded[digit] === ZERO + 9; digit--) encoded[digit] = ZERO;
      encoded[digit]++;
    } else {
      const source = encodeHeaders([
        ...this.tagged,
        header(SOURCE, `${this.topic}:${this.partition}:${offset}`),
      ]);
      this.encoded = Buffer.concat([source, this.rest]);
      this.limit = 10 ** String(offset).length;
    }
    this.offset = offset;
    return into.addCopy(cursor, this.encoded, this.tagged.length + NAMES.length);
  }
}

const RELEASED = encodeHeaders([header(REASON, RELEASED_REASON)]);

/** Reads gated rows' marks, and releases held ones. Consecutive rows nearly always share a window and reason. */
export class MarkReader {
  private marks: Omit<GateMarks, 'source'> | undefined;
  /** The last row's bytes from its window's value on. */
  private ending: Buffer = Buffer.alloc(0);
  private reasonStart = 0;

  /** Undefined for a record that the gate did not write. */
  read(cursor: RecordCursor): Omit<GateMarks, 'source'> | undefined {
    if (!cursor.findHeader(WINDOW_NAME)) return undefined;
    const { bytes, headerStart, headerLength, end } = cursor;
    this.reasonStart = headerStart + headerLength;
    if (
      !this.marks ||
      end - headerStart !== this.ending.length ||
      !startsWith(bytes, headerStart, this.ending)
    ) {
      this.marks = marksOf(cursor.record());
      this.ending = bytes.subarray(headerStart, end);
    }
    return this.marks;
  }

  /** Copies the record that was read last, with RELEASED for its reason. Returns its size, roughly. */
  release(cursor: RecordCursor, into: BatchBuilder): number {
    return into.addCopy(cursor, RELEASED, 0, this.reasonStart);
  }
}

/** Undefined for a record that the gate did not write. */
export function marksOf({ headers }: LogRecord): GateMarks | undefined {
  const last = headers.slice(-NAMES.length);
  if (!NAMES.every((name, at) => last[at]?.[0] === name)) return undefined;
  const [source, window, reason] = last.map(([, value]) => String(value));
  return { source, window, reason };
}
