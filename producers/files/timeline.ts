/** Gives each row of a file the time at which it is sent. One without a usable time takes a neighbour's. */
import type { RowCursor, RowSource } from '../../src/codecs/files/source.ts';
import { forEachRow } from '../../src/codecs/files/spelling.ts';
import { YEAR_MS } from '../../src/core/time/zone.ts';

/** Before any row with a time. Static tables come earlier still. */
export const UNTIMED = -Number.MAX_VALUE;
export const STATIC = -Infinity;

type Send = (timeMs: number, bytes: Uint8Array) => void;

const isNear = (a: number, b: number) => Math.abs(a - b) <= YEAR_MS;

/** The first time that is near the next one. NaN when none is: a table with a row every few years has no strays. */
export async function firstSoundTime(source: RowSource, timeOf: (row: RowCursor) => number): Promise<number> {
  let lastMs = Number.NaN;
  let found = false;
  const visit = (row: RowCursor) => {
    const timeMs = found ? Number.NaN : timeOf(row);
    if (Number.isNaN(timeMs)) return;
    found = isNear(timeMs, lastMs);
    if (!found) lastMs = timeMs;
  };
  await forEachRow(source, visit, { isDone: () => found });
  return found ? lastMs : Number.NaN;
}

export class Timeline {
  private previousMs = Number.NaN;
  /** A row far from the one before it. The next time shows whether it is a stray or a new beginning. */
  private held: Buffer | undefined;

  /** `soundMs` is from `firstSoundTime`, and then follows the last row that went at its own time. */
  constructor(
    private soundMs: number,
    private readonly send: Send,
  ) {}

  add(timeMs: number, bytes: Buffer): void {
    if (Number.isNaN(this.soundMs)) {
      if (!Number.isNaN(timeMs)) this.previousMs = timeMs;
      this.send(Number.isNaN(this.previousMs) ? UNTIMED : this.previousMs, bytes);
    } else if (Number.isNaN(timeMs)) {
      this.send(this.soundMs, bytes);
    } else {
      const isSound = isNear(timeMs, this.previousMs);
      this.release(isSound);
      this.previousMs = timeMs;
      // A row between two strays is still in step with the file.
      if (isSound || isNear(timeMs, this.soundMs)) {
        this.soundMs = timeMs;
        this.send(timeMs, bytes);
      } else this.held = Buffer.from(bytes);
    }
  }

  finish(): void {
    this.release(false);
  }

  private release(isSound: boolean): void {
    if (this.held) this.send(isSound ? this.previousMs : this.soundMs, this.held);
    this.held = undefined;
  }
}
