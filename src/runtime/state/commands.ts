/** What people have asked for. Tasks apply commands in order and store how far they have come. */
import { randomUUID } from 'node:crypto';
import type { Bus, Fetched, Position } from '../../bus/port.ts';
import { BatchBuilder } from '../../codecs/batch-builder.ts';
import type { LogRecord } from '../../codecs/record-batch.ts';
import type { Contract } from '../../core/contract/contract.ts';
import type { Verdict } from '../../core/events.ts';
import type { TrustedRelease } from '../audit/records.ts';
import { recordsToEnd } from '../read.ts';
import { foreignRecord, STATE_FORMAT } from './blob.ts';
import { commandTopic } from './topics.ts';

export type Request = { readonly table: string; readonly who: string; readonly why: string } & (
  | { readonly action: 'clear' | 'resume'; readonly incidents?: readonly string[] }
  | { readonly action: 'accept'; readonly checks: readonly string[] }
  | { readonly action: 'seal' }
  | { readonly action: 'rollback'; readonly to: TrustedRelease }
  /** It has been published already. Only the table's checker may add it to the audit chain. */
  | { readonly action: 'revise'; readonly verdict: Verdict }
  /** `windows` are the starts of held windows. */
  | { readonly action: 'release' | 'discard'; readonly windows: readonly number[] }
);

export type Command = Request & { readonly format: number; readonly id: string; readonly atMs: number };

export function commandOf(request: Request, atMs: number, id: string = randomUUID()): Command {
  return { format: STATE_FORMAT, id, atMs, ...request };
}

/** They are plain JSON, so that the topic doubles as a record of who did what. */
export async function sendCommand(
  bus: Bus,
  contract: Contract,
  request: Request,
  atMs: number,
  id?: string,
): Promise<void> {
  const command = commandOf(request, atMs, id);
  const builder = new BatchBuilder();
  builder.add(Buffer.from(request.table), Buffer.from(JSON.stringify(command)), atMs);
  await bus.append([{ topic: commandTopic(contract), partition: 0, batches: builder.finish() }]);
}

/** One table's commands. */
export class CommandFeed {
  private constructor(
    private readonly bus: Bus,
    private readonly topic: string,
    private readonly table: string,
    public offset: number,
  ) {}

  /** Starts over if the topic was emptied or created again since `offset` was stored. */
  static async open(bus: Bus, contract: Contract, table: string, offset = 0): Promise<CommandFeed> {
    const topic = commandTopic(contract);
    const [info] = await bus.describe([topic]);
    const { start, highWatermark } = info?.partitions[0] ?? { start: 0, highWatermark: 0 };
    return new CommandFeed(bus, topic, table, offset < start || offset > highWatermark ? start : offset);
  }

  get position(): Position {
    return { topic: this.topic, partition: 0, offset: this.offset };
  }

  /** All that wait, so that their effect does not depend on how many one fetch holds. */
  async take({ end }: Fetched): Promise<Command[]> {
    const commands: Command[] = [];
    if (end <= this.offset) return commands;
    for await (const record of recordsToEnd(this.bus, this.position)) {
      if (String(record.key) === this.table) commands.push(this.parse(record));
      this.offset = record.offset + 1;
    }
    this.offset = Math.max(this.offset, end);
    return commands;
  }

  private parse({ value, offset }: LogRecord): Command {
    let cause: unknown;
    try {
      const command: Command = JSON.parse(String(value));
      if (command.format === STATE_FORMAT) return command;
    } catch (error) {
      cause = error;
    }
    throw foreignRecord(`Topic ${this.topic}, offset ${offset}`, cause);
  }
}
