import type { GroupOffsets, Writer } from '../bus/port.ts';
import type { Outbox } from './outbox.ts';
import type { Context } from './task.ts';

/**
 * Lets a task prepare its next transaction while the last is on its way. One is in flight at most, and a failure
 * stops every later one, so what is committed is always a prefix of what was sent.
 */
export class CommitLine {
  private inFlight: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: Context,
    private readonly writer: Writer,
  ) {}

  /** Empties the outbox at once. Returns when the transaction before this one has been committed. */
  async send(outbox: Outbox, offsets: GroupOffsets | undefined, onCommitted?: () => void): Promise<void> {
    const { writes, events } = outbox.take();
    await this.inFlight;
    this.inFlight = this.writer.commit(writes, offsets).then(() => {
      for (const event of events) this.context.emit(event);
      onCommitted?.();
    });
    // The next call reports it.
    this.inFlight.catch(() => {});
  }

  settled(): Promise<void> {
    return this.inFlight;
  }
}
