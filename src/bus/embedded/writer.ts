import { SentinelError } from '../../core/errors.ts';
import type { GroupOffsets, Write, Writer } from '../port.ts';
import type { Appender } from './appender.ts';
import type { Change, LogState } from './state.ts';
import { existingPartition } from './topics.ts';

export class FencedWriter implements Writer {
  /** Why no more commits are taken. */
  private end: unknown;
  private committing = false;

  constructor(
    private readonly appender: Appender,
    private readonly id: string,
    private readonly ticket: number,
  ) {}

  async commit(writes: readonly Write[], offsets?: GroupOffsets): Promise<void> {
    if (this.end) throw this.end;
    if (this.committing) throw this.error('usage', 'is still committing. Wait for each commit.');
    this.committing = true;
    try {
      await this.appender.append(writes, (state) => this.admit(state, offsets));
    } catch (error) {
      this.end = error;
      throw error;
    } finally {
      this.committing = false;
    }
  }

  async close(): Promise<void> {
    this.end ??= this.error('usage', 'has been closed. Open another.');
  }

  private admit(state: LogState, offsets?: GroupOffsets): Change[] {
    if (state.writers.get(this.id) !== this.ticket) {
      throw this.error('fenced', 'was replaced by a later one with the same id, which now does its work.');
    }
    if (!offsets) return [];
    const positions = offsets.positions.map(({ topic, partition, offset }) => ({ topic, partition, offset }));
    for (const position of positions) existingPartition(state, position);
    return [{ type: 'offsets', group: offsets.group, positions }];
  }

  private error(code: 'usage' | 'fenced', problem: string): SentinelError {
    return new SentinelError(code, `The writer ${JSON.stringify(this.id)} ${problem}`);
  }
}
