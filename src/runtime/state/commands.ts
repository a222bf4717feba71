/** What people have asked for. Tasks apply commands in order and store how far they have come. */
import { randomUUID } from 'node:crypto';
import type { Bus, Fetched, Position } from '../../bus/port.ts';
import { BatchBuilder } from '../../codecs/batch-builder.ts';
import { recordsOf } from '../../codecs/record-batch.ts';
import type { Contract } from '../../core/contract/contract.ts';
import { SentinelError } from '../../core/errors.ts';
import { STATE_FORMAT } from './blob.ts';
import { commandTopic } from './topics.ts';

export type Request = { readonly table: string; readonly who: string; readonly why: string } & (
  | { readonly action: 'clear'; readonly incidents?: readonly string[] }
  /** `windows` are the starts of held windows. */
  | { readonly action: 'release' | 'discard'; readonly windows: readonly number[] }
);

export type Command = Request & { readonly format: number; readonly id: string; readonly atMs: number };

/** They are plain JSON, so that the topic doubles as a record of who did what. */
export async function sendCommand(
  bus: Bus,
  contract: Contract,
  request: Request,
  atMs: number,
  id: string = randomUUID(),
): Promise<void> {
  const command: Command = { format: STATE_FORMAT, id, atMs, ...request };
  const builder = new BatchBuilder();
  builder.add(Buffer.from(request.table), Buffer.from(JSON.stringify(command)), atMs);
  await bus.append([{ topic: commandTopic(contract), partition: 0, batches: builder.finish() }]);
}

/** One table's commands. */
export class CommandFeed {
  /** Whether the last fetch met the end. */
  caughtUp = false;

  constructor(
    private readonly contract: Contract,
    private readonly table: string,
    public offset: number,
  ) {}

  get position(): Position {
    return { topic: commandTopic(this.contract), partition: 0, offset: this.offset };
  }

  take(fetched: Fetched): Command[] {
    if (fetched.outOfRange) {
      throw new SentinelError('gone', `Topic ${this.position.topic} no longer has offset ${this.offset}.`);
    }
    const mine = [...recordsOf(fetched.batches, this.offset)].filter(({ key }) => String(key) === this.table);
    this.offset = fetched.next;
    this.caughtUp = fetched.next >= fetched.end;
    return mine.map(({ value, offset }) => {
      const command: Command = JSON.parse(String(value));
      if (command.format === STATE_FORMAT) return command;
      const place = `Topic ${this.position.topic}, offset ${offset}`;
      throw new SentinelError(
        'corrupt',
        `${place}: a newer release wrote this command. Upgrade this instance.`,
      );
    });
  }

  /** Starts over if the topic was emptied or created again since `offset` was stored. */
  static async open(bus: Bus, contract: Contract, table: string, offset = 0): Promise<CommandFeed> {
    const [info] = await bus.describe([commandTopic(contract)]);
    const { start, highWatermark } = info?.partitions[0] ?? { start: 0, highWatermark: 0 };
    return new CommandFeed(contract, table, offset < start || offset > highWatermark ? start : offset);
  }
}
