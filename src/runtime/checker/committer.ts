/** Writes a table's events, journal, checkpoint, keys and group offsets in one transaction. */

import type { Writer } from '../../bus/port.ts';
import { warmupsIn } from '../../core/checks/warmup.ts';
import type { SentinelEvent } from '../../core/events.ts';
import { isTrusted } from '../../core/policy/standing.ts';
import { SECOND_MS } from '../../core/time/zone.ts';
import { CommitLine } from '../commit-line.ts';
import type { Checkpoint } from '../state/checkpoint.ts';
import { writeSlot } from '../state/store.ts';
import { stateTopics } from '../state/topics.ts';
import type { Parts } from './parts.ts';

/** While there is a backlog, verdicts wait this long so that one transaction takes many. */
const BACKLOG_COMMIT_MS = SECOND_MS;
/** Progress that nobody waits for is still committed this often, for lag tools. */
const ROUTINE_COMMIT_MS = 5 * SECOND_MS;
const TRANSACTION_BYTES = 16 * 1024 * 1024;

/** Whether more input is at hand, none is, or the task is about to stop. */
export type Moment = 'backlog' | 'drained' | 'last';

export class Committer {
  readonly line: CommitLine;
  lastVerdict: Checkpoint['lastVerdict'];
  private judged: Pick<Checkpoint, 'judgedContents' | 'revisions'>;
  private committedMs: number;
  private committedOffsets: readonly number[];
  private checkpointOffsets: readonly number[];
  private readonly track: (tieOut: { read: number; pending: number }) => void;

  constructor(
    private readonly parts: Parts,
    writer: Writer,
    private readonly base: Checkpoint,
  ) {
    const { context, engine } = parts;
    this.line = new CommitLine(context, writer);
    this.lastVerdict = base.lastVerdict;
    this.judged = {
      judgedContents: engine.table.static ? base.judgedContents : null,
      revisions: base.revisions,
    };
    this.committedMs = context.now();
    this.committedOffsets = this.checkpointOffsets = this.bookedOffsets();
    this.track = context.tally.track(engine.table.name);
  }

  get full(): boolean {
    return this.parts.outbox.bytes + this.parts.journal.keyBytes >= TRANSACTION_BYTES;
  }

  get judgedContents(): string | null {
    return this.judged.judgedContents;
  }

  publish(events: readonly SentinelEvent[]): void {
    this.parts.auditor.ledger.record(events, this.parts.engine.stance);
    for (const event of events) {
      this.parts.outbox.publish(event);
      if (event.type !== 'verdict') continue;
      const { status, start, end } = event;
      const trusted = isTrusted(status) && !event.static ? { start, end } : this.lastVerdict?.trusted;
      this.lastVerdict = {
        status,
        start,
        end,
        trusted,
        warmup: warmupsIn(event.checks, this.lastVerdict?.warmup),
      };
    }
  }

  /** Judges a static table, which now holds `contents`. */
  revise(contents: string): void {
    const { revisions } = this.judged;
    this.judged = { judgedContents: contents, revisions: revisions + 1 };
    this.publish(this.parts.engine.revise(revisions, false, this.parts.auditor.attestation()).events);
  }

  isDue(moment: Moment): boolean {
    const { context, outbox, publisher } = this.parts;
    const waitedMs = context.now() - this.committedMs;
    const urgent = outbox.hasEvents || this.parts.auditor.dirty || publisher?.urgent;
    if (this.full || (urgent && (moment !== 'backlog' || waitedMs >= BACKLOG_COMMIT_MS))) return true;
    if (moment !== 'last' && waitedMs < ROUTINE_COMMIT_MS) return false;
    return publisher?.dirty || this.movedFrom(this.committedOffsets) || this.needsCheckpoint(moment);
  }

  /** It may still be on its way when this returns. */
  async commit(moment: Moment): Promise<void> {
    const { context, engine, publisher, outbox } = this.parts;
    const { table } = engine;
    const tieOut = engine.tieOut();
    if (this.needsCheckpoint(moment)) this.writeCheckpoint();
    if (publisher?.dirty) publisher.write(context.now());
    const offsets = this.bookedOffsets();
    const positions = offsets.map((offset, partition) => ({ topic: table.topic, partition, offset }));
    const group = positions.length > 0 ? { group: context.contract.name, positions } : undefined;
    await this.line.send(outbox, group, () => table.static || this.track(tieOut));
    this.committedMs = context.now();
    this.committedOffsets = offsets;
  }

  /** Reading open windows again after a restart does not set them back. */
  private bookedOffsets(): number[] {
    return this.parts.engine.bookers.map((booker) => booker.scriptFrom(booker.cursor()).recordedTo);
  }

  private movedFrom(offsets: readonly number[]): boolean {
    return this.bookedOffsets().some((offset, at) => offset !== offsets[at]);
  }

  /** Before a stop too, so that what the clock ruled on open windows' rows still holds at the next start. */
  private needsCheckpoint(moment: Moment): boolean {
    const { engine, outbox } = this.parts;
    return (
      outbox.hasEvents ||
      this.parts.auditor.dirty ||
      (moment === 'last' && !engine.table.static && this.movedFrom(this.checkpointOffsets))
    );
  }

  private writeCheckpoint(): void {
    const { context, engine, closer, input, journal, commands, outbox, info } = this.parts;
    const windowed = !engine.table.static;
    const state = windowed ? journal.seal() : engine.save();
    journal.expire(context.now() - context.contract.historyMs);
    const checkpoint: Checkpoint = {
      ...this.base,
      // While the topic is missing or the table is static, remember how far its windows had been judged.
      engine: info && windowed ? state : { ...this.base.engine, judge: state.judge },
      closer: closer.state,
      commandsOffset: commands.offset,
      audit: this.parts.auditor.finish(),
      verified: [...input.verified],
      lastVerdict: this.lastVerdict,
      ...this.judged,
    };
    writeSlot(outbox, stateTopics(context.contract, engine.table).state, 'checkpoint', checkpoint);
    this.checkpointOffsets = this.bookedOffsets();
  }
}
