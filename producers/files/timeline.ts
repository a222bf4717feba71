/** Gives each row of a file the time at which it is sent. One without a usable time takes a neighbour's. */
import { BlockWriter } from '../../src/codecs/avro/block-writer.ts';
import { type ScanHooks, scanRows } from '../../src/codecs/files/scan.ts';
import type { RowCursor, RowSource } from '../../src/codecs/files/source.ts';
import { forEachRow } from '../../src/codecs/files/spelling.ts';
import { planOf, type TimeRules } from '../../src/core/contract/table.ts';
import { Booker } from '../../src/core/engine/booker.ts';
import { freshScript } from '../../src/core/engine/decisions.ts';
import { StraySurvey } from '../../src/core/engine/stray-survey.ts';
import type { OpenFile } from './place.ts';
import type { FileTable } from './table.ts';

/** Before any row with a time. Static tables come earlier still. */
export const UNTIMED = -Number.MAX_VALUE;
export const STATIC = -Infinity;

/** Books the times of a table's files as `check` does, so that both find the same strays. */
export class TimeSurvey {
  private readonly strays = new StraySurvey(0);
  private readonly bookers: Booker[] = [];
  private readonly rules: TimeRules;
  private readonly output: BlockWriter;

  constructor(
    table: FileTable,
    private readonly nowMs: number,
  ) {
    this.rules = { time: table.time ?? null, timezone: table.plan.timezone, graceMs: 0 };
    this.output = new BlockWriter(planOf([], this.rules));
  }

  async read({ source, options }: OpenFile, hooks: Omit<ScanHooks, 'onBlock'>): Promise<void> {
    const { rules, strays, nowMs } = this;
    const booker = new Booker(freshScript(0, rules, null, false), {
      source: 'file',
      timeVector: 0,
      onBooked: (booked) => strays.note(booked, nowMs),
    });
    this.bookers.push(booker);
    await scanRows(source, options, this.output, { ...hooks, onBlock: (block) => booker.book(block, nowMs) });
  }

  /** Once every file is read: the test of whether a row goes at its own time. */
  finish(): (timeMs: number) => boolean {
    let latestMs = this.bookers.reduce((most, each) => Math.max(most, each.latestMs), -Infinity);
    for (const booker of this.bookers) {
      booker.settle(latestMs, this.nowMs);
      latestMs = Math.max(latestMs, booker.latestMs);
    }
    // Files that lie wholly in the future have no sound time to compare the others with.
    if (latestMs === -Infinity) return (timeMs) => !Number.isNaN(timeMs);
    this.strays.widen();
    return (timeMs) => this.strays.trusts(timeMs);
  }
}

/** Returns the time to send each row at. Call it with the file's rows in order. */
export async function openTimeline(
  source: RowSource,
  timeOf: (row: RowCursor) => number,
  isSound: (timeMs: number) => boolean,
): Promise<(row: RowCursor) => number> {
  let soundMs = UNTIMED;
  const follow = (row: RowCursor): number => {
    const timeMs = timeOf(row);
    if (isSound(timeMs)) soundMs = timeMs;
    return soundMs;
  };
  // Rows above the first sound time go with it.
  const isDone = () => soundMs > UNTIMED;
  await forEachRow(source, (row) => isDone() || follow(row), { isDone });
  return follow;
}
