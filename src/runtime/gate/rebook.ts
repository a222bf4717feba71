/** Books the next stretch of a partition again, the way the checker did, to learn each row's window. */
import type { Position } from '../../bus/port.ts';
import type { RecordBatch } from '../../codecs/record-batch.ts';
import { type Booked, Booker } from '../../core/engine/booker.ts';
import type { Script } from '../../core/engine/decisions.ts';
import { UNDECODABLE } from '../../core/rows.ts';
import { FETCH_BYTES } from '../read.ts';
import type { Scanners } from '../scanners.ts';
import type { Context } from '../task.ts';

export interface Bounds {
  /** Rows before this have been moved. */
  readonly position: Position;
  /** Rows from this offset on, and from the first one placed at or after `throughMs`, have to wait. */
  readonly judgedTo: number;
  readonly throughMs: number;
}

export interface Stretch {
  readonly batches: readonly RecordBatch[];
  /** One entry for each record from the position up to `next`. */
  readonly places: readonly number[];
  readonly undecodable: readonly boolean[];
  readonly next: number;
  /** Whether it reached a row that has to wait. */
  readonly blocked: boolean;
  readonly script: Script;
}

/** Undefined if the log no longer has the script's cursor. */
export async function rebook(
  context: Context,
  scanners: Scanners,
  script: Script,
  bounds: Bounds,
): Promise<Stretch | undefined> {
  const { position, judgedTo, throughMs } = bounds;
  const places: number[] = [];
  const undecodable: boolean[] = [];
  let stop: { offset: number; booked: Booked } | undefined;
  const onBooked = (booked: Booked): void => {
    const { offsets, states } = booked.block;
    for (let row = 0; row < booked.count && !stop; row++) {
      if (offsets[row] < position.offset) continue;
      if (offsets[row] < judgedTo && booked.places[row] < throughMs) {
        places.push(booked.places[row]);
        undecodable.push(states[row] === UNDECODABLE);
      } else {
        stop = { offset: offsets[row], booked };
      }
    }
  };
  const booker = new Booker(script, { source: 'log', timeVector: 0, onBooked });

  const batches: RecordBatch[] = [];
  // A row may wait for a neighbour that is in the next fetch.
  for (let offset = booker.offset; !stop && booker.offset === script.cursor.offset; ) {
    const options = { maxBytes: context.fetchBytes ?? FETCH_BYTES, waitMs: 0 };
    const [fetched] = await context.bus.fetch([{ ...position, offset }], options);
    if (fetched.outOfRange) return undefined;
    if (offset >= fetched.end) {
      // Compaction took the neighbour that the checker saw.
      booker.settle(booker.latestMs, Infinity);
      break;
    }
    const book = (from: number, to: number) =>
      scanners.scan(booker, fetched.batches, from, to, (block) => booker.book(block, Infinity));
    const wanted = Math.max(offset, Math.min(fetched.next, judgedTo));
    await book(offset, wanted);
    if (booker.heldRecords > 0 && !stop) await book(wanted, fetched.next);
    else booker.reach(wanted);
    batches.push(
      ...fetched.batches.filter(({ baseOffset }) => baseOffset > (batches.at(-1)?.baseOffset ?? -1)),
    );
    offset = fetched.next;
  }

  const cursor = stop?.booked.cursor ?? booker.cursor();
  return {
    batches,
    places,
    undecodable,
    next: stop?.offset ?? Math.max(position.offset, booker.offset),
    blocked: stop !== undefined,
    script: {
      ...script,
      cursor,
      decisions: script.decisions.filter(({ offset }) => offset >= cursor.offset),
    },
  };
}
