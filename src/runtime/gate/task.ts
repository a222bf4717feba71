/** One table's gate. It follows the checker's journal; the input topic is its only buffer. */
import type { Writer } from '../../bus/port.ts';
import { recordsOf } from '../../codecs/record-batch.ts';
import { counted } from '../../core/checks/wording.ts';
import type { Table } from '../../core/contract/table.ts';
import { iso } from '../../core/time/duration.ts';
import { CommitLine } from '../commit-line.ts';
import { Outbox } from '../outbox.ts';
import { FETCH_BYTES } from '../read.ts';
import { BlobAssembler } from '../state/blob.ts';
import { type Command, CommandFeed } from '../state/commands.ts';
import type { JournalEntry } from '../state/journal.ts';
import { writeSlot } from '../state/store.ts';
import { stateTopics } from '../state/topics.ts';
import type { Context, StepResult, Task } from '../task.ts';
import { Mover } from './mover.ts';
import {
  decide,
  forgetFinishedWindows,
  GATE_SLOT,
  type GateState,
  readGateState,
  takeEntry,
} from './state.ts';

const TRANSACTION_BYTES = 8 * FETCH_BYTES;

export function gateGroup({ name }: Context['contract']): string {
  return `${name}.gate`;
}

export class GateTask implements Task {
  private readonly mover: Mover;
  private readonly line: CommitLine;
  private readonly topics: ReturnType<typeof stateTopics>;
  private readonly assembler: BlobAssembler;
  /** Ahead of the stored offset while an entry has been read in part. */
  private journalOffset: number;
  /** Partitions that have nothing more to move in the present phase. */
  private readonly finished = new Set<number>();

  private constructor(
    private readonly context: Context,
    private readonly table: Table,
    writer: Writer,
    private readonly state: GateState,
    private readonly outbox: Outbox,
    private readonly commands: CommandFeed,
  ) {
    this.mover = new Mover(context, table, state, outbox);
    this.line = new CommitLine(context, writer);
    this.topics = stateTopics(context.contract, table);
    this.assembler = new BlobAssembler(this.topics.journal);
    this.journalOffset = state.journalOffset;
  }

  static async open(context: Context, table: Table, writer: Writer): Promise<GateTask> {
    const { bus, contract } = context;
    const state = await readGateState(bus, contract, table, true);
    const outbox = await Outbox.open(context);
    const commands = await CommandFeed.open(bus, contract, table.name, state.commandsOffset);
    const task = new GateTask(context, table, writer, state, outbox, commands);
    const [journal] = await bus.describe([task.topics.journal]);
    const { start = 0, highWatermark = 0 } = journal?.partitions[0] ?? {};
    if (task.journalOffset < start || task.journalOffset > highWatermark) task.journalOffset = start;
    await task.mover.prepare();
    return task;
  }

  async step(waitMs: number): Promise<StepResult> {
    const { state } = this;
    if (!state.releasing && state.phases.length === 0) {
      const result = await this.follow(waitMs);
      if (result) return result;
    }
    const topicId = await this.mover.prepare();
    const { releasing } = state;
    if (releasing) await this.mover.release(releasing);
    else await this.runPhases(topicId);
    await this.commit(topicId === state.topicId);
    // Only more of the same work may overlap the commit: a release must see every held row.
    const goesOn = state.releasing ? releasing : !releasing && state.phases.length > 0;
    if (!goesOn) await this.settled();
    return 'busy';
  }

  /** Every step commits. */
  flush(): Promise<void> {
    return this.settled();
  }

  settled(): Promise<void> {
    return this.line.settled();
  }

  /** Takes in verdicts and commands. Undefined if they have changed the state. */
  private async follow(waitMs: number): Promise<StepResult | undefined> {
    const { context, state, commands } = this;
    const positions = [
      { topic: this.topics.journal, partition: 0, offset: this.journalOffset },
      commands.position,
    ];
    const [journal, asked] = await context.bus.fetch(positions, {
      maxBytes: FETCH_BYTES,
      waitMs: context.until ? 0 : waitMs,
      signal: context.stopping,
    });
    if (journal.outOfRange || asked.outOfRange) return 'stale';
    // Commands are about windows that were held when they were given, so they come before newer verdicts.
    const decisions = (await commands.take(asked)).filter((command) => this.obey(command));
    if (decisions.length > 0) return undefined;

    const before = state.journalOffset;
    for (const record of recordsOf(journal.batches, this.journalOffset)) {
      const blob = this.assembler.add(record);
      if (!blob) continue;
      const entry = blob.header<JournalEntry>();
      if (entry.topicId !== state.topicId) this.giveUpInput();
      else for (const at of entry.broken) this.mover.reportLost(at, entry.scripts[at].cursor.offset);
      takeEntry(state, entry, this.table.policy);
      state.journalOffset = blob.next;
    }
    const moved = journal.next > this.journalOffset;
    this.journalOffset = journal.next;
    if (state.journalOffset !== before) return undefined;
    if (moved) return 'busy';
    return context.until && journal.next >= journal.highWatermark ? 'done' : 'idle';
  }

  private obey(command: Command): boolean {
    if (command.action !== 'release' && command.action !== 'discard') return false;
    const { context, table } = this;
    const chosen = new Set(command.windows);
    const action = command.action === 'release' ? 'released' : 'discarded';
    const decided = decide(this.state, command.action === 'release' ? 'pass' : 'discard', ({ startMs }) =>
      chosen.has(startMs),
    );
    for (const { startMs, endMs, rows } of decided) {
      const start = iso(startMs);
      this.outbox.publish({
        type: 'quarantine',
        id: `${context.contract.name}/${table.name}/${start}/${action}`,
        name: context.contract.name,
        table: table.name,
        topic: table.topic,
        owner: table.owner,
        backfill: false,
        action,
        start,
        end: iso(endMs),
        reason: `${counted(rows, 'held row')} ${action} by ${command.who}: ${command.why}`,
        incidents: [],
        offsets: [],
      });
    }
    return decided.length > 0;
  }

  private async runPhases(topicId: string | undefined): Promise<void> {
    const { state, outbox, finished } = this;
    if (topicId !== state.topicId) this.giveUpInput();
    const limit = this.context.fetchBytes ?? TRANSACTION_BYTES;
    while (state.phases.length > 0 && !state.releasing && outbox.bytes < limit) {
      const [{ throughMs, clears, halted }] = state.phases;
      for (const partition of state.scripts.keys()) {
        if (!finished.has(partition) && !(await this.mover.route(partition, throughMs)))
          finished.add(partition);
      }
      if (finished.size < state.scripts.length) continue;
      finished.clear();
      state.phases.shift();
      state.halted = halted ?? state.halted;
      if (clears)
        decide(state, 'pass', ({ status, endMs }) => status === 'QUARANTINED' && endMs <= throughMs);
    }
    forgetFinishedWindows(state);
  }

  /** The topic that the rows were in has been deleted. */
  private giveUpInput(): void {
    for (const [partition, judgedTo] of this.state.judgedTo.entries())
      this.mover.reportLost(partition, judgedTo);
  }

  private async commit(inputExists: boolean): Promise<void> {
    const { context, table, state, outbox } = this;
    state.commandsOffset = this.commands.offset;
    writeSlot(outbox, this.topics.gate, GATE_SLOT, state);
    const positions = state.positions.map((offset, partition) => ({ topic: table.topic, partition, offset }));
    await this.line.send(outbox, inputExists ? { group: gateGroup(context.contract), positions } : undefined);
  }
}
