/** Writes a table's events, journal, checkpoint, keys and group offsets in one transaction. */
import type { Writer } from '../../bus/port.ts';
import type { SentinelEvent } from '../../core/events.ts';
import { SECOND_MS } from '../../core/time/zone.ts';
import type { Checkpoint } from '../state/checkpoint.ts';
import { writeSlot } from '../state/store.ts';
import { stateTopics } from '../state/topics.ts';
import type { Parts } from './parts.ts';

/** While there is a backlog, verdicts wait this long so that one transaction takes many. */
const BACKLOG_COMMIT_MS = SECOND_MS;
/** Progress that nobody waits for is still committed this often, for lag tools. */
const ROUTINE_COMMIT_MS = 5 * SECOND_MS;
const TRANSACTION_BYTES = 16 * 1024 * 1024;

export class Committer {
  lastVerdict: Checkpoint['lastVerdict'];
  judgedContents: Checkpoint['judgedContents'];
  private committedMs: number;
  private committedOffsets: readonly number[];
  private readonly track: (tieOut: { read: number; pending: number }) => void;

  constructor(
    private readonly parts: Parts,
    private readonly writer: Writer,
    private readonly base: Checkpoint,
  ) {
    const { context, engine, input } = parts;
    this.lastVerdict = base.lastVerdict;
    this.judgedContents = engine.table.static ? base.judgedContents : null;
    this.committedMs = context.now();
    this.committedOffsets = [...input.offsets];
    this.track = context.tally.track(engine.table.name);
  }

  get full(): boolean {
    return this.parts.outbox.bytes + this.parts.journal.keyBytes >= TRANSACTION_BYTES;
  }

  publish(events: readonly SentinelEvent[]): void {
    for (const event of events) {
      this.parts.outbox.publish(event);
      if (event.type !== 'verdict') continue;
      const { status, start, end, revision } = event;
      this.lastVerdict = { status, start, end, revision };
    }
  }

  /** `drained` says that no more input is at hand. */
  isDue(drained: boolean): boolean {
    const { context, outbox, publisher } = this.parts;
    const waitedMs = context.now() - this.committedMs;
    const urgent = outbox.hasEvents || publisher?.urgent;
    if (this.full || (urgent && (drained || waitedMs >= BACKLOG_COMMIT_MS))) return true;
    return waitedMs >= ROUTINE_COMMIT_MS && this.dirty;
  }

  get dirty(): boolean {
    const { outbox, publisher, input } = this.parts;
    const moved = input.offsets.some((offset, at) => offset !== this.committedOffsets[at]);
    return outbox.hasEvents || moved || publisher?.dirty === true;
  }

  async commit(): Promise<void> {
    const { context, engine, input, publisher, outbox } = this.parts;
    const { table } = engine;
    const tieOut = engine.tieOut();
    if (outbox.hasEvents) this.writeCheckpoint();
    if (publisher?.dirty) publisher.write(context.now());
    const offsets = [...input.offsets];
    const positions = offsets.map((offset, partition) => ({ topic: table.topic, partition, offset }));
    const { writes, events } = outbox.take();
    await this.writer.commit(
      writes,
      positions.length > 0 ? { group: context.contract.name, positions } : undefined,
    );
    this.committedMs = context.now();
    this.committedOffsets = offsets;
    for (const event of events) context.emit(event);
    if (!table.static) this.track(tieOut);
  }

  private writeCheckpoint(): void {
    const { context, engine, closer, input, journal, commands, outbox, info } = this.parts;
    const state = journal.seal();
    journal.expire(context.now() - context.contract.historyMs);
    const checkpoint: Checkpoint = {
      ...this.base,
      // While the topic is missing, remember how far it had been read, so that its return is noticed.
      engine: info ? state : { ...state, scripts: this.base.engine.scripts },
      closer: closer.state,
      commandsOffset: commands.offset,
      verified: [...input.verified],
      lastVerdict: this.lastVerdict,
      judgedContents: this.judgedContents,
    };
    writeSlot(outbox, stateTopics(context.contract, engine.table).state, 'checkpoint', checkpoint);
  }
}
