/** An estate's log and clock, with its producers and its owners. */
import type { Random } from '../../producers/estate/random.ts';
import type { Bus } from '../../src/bus/port.ts';
import { type Contract, tableOf } from '../../src/core/contract/contract.ts';
import { stanceOf } from '../../src/core/policy/stance.ts';
import { requestRelease } from '../../src/jobs/release.ts';
import { statusIn } from '../../src/jobs/status.ts';
import { contextOf } from '../../src/jobs/workspace.ts';
import { readTableState } from '../../src/runtime/state/checkpoint.ts';
import { sendCommand } from '../../src/runtime/state/commands.ts';
import { ownTopics } from '../../src/runtime/state/topics.ts';
import type { Context } from '../../src/runtime/task.ts';
import { batchesOf, contractOf, type Message } from '../runtime/support/log.ts';
import { type Estate, START_MS } from './estate.ts';
import { connect } from './memory-bus.ts';
import { MemoryLog } from './memory-log.ts';

export class World {
  nowMs = START_MS;
  readonly log = new MemoryLog();
  readonly contract: Contract;
  /** A connection that nothing disturbs. */
  readonly bus = connect(this.log);
  private delivered = 0;

  constructor(readonly estate: Estate) {
    this.contract = contractOf(estate.contract);
    for (const [name, partitions] of estate.partitions) this.log.create({ name, partitions });
    for (const spec of ownTopics(this.contract)) this.log.create(spec);
  }

  context(overrides: Partial<Context> = {}, bus: Bus = this.bus): Context {
    return { ...contextOf(this.contract, bus, {}), now: () => this.nowMs, ...overrides };
  }

  recordsSent(topic: string): number {
    return this.estate.arrivals.slice(0, this.delivered).filter((each) => each.topic === topic).length;
  }

  /** Moves the clock, and writes what has arrived by then in batches of the sizes that `batchSize` gives. */
  advanceTo(nowMs: number, batchSize: () => number): void {
    this.nowMs = nowMs;
    const due = this.estate.arrivals.slice(this.delivered).filter(({ atMs }) => atMs <= nowMs);
    this.delivered += due.length;
    for (const [topic, partitions] of this.estate.partitions) {
      for (let partition = 0; partition < partitions; partition++) {
        const mine = due.filter((each) => each.topic === topic && each.partition === partition);
        let batch: Message[] = [];
        let size = batchSize();
        for (const arrival of mine) {
          batch.push(arrival.message);
          if (batch.length < size && arrival.gap === 0 && arrival !== mine.at(-1)) continue;
          this.log.append([{ topic, partition, batches: batchesOf(batch) }]);
          this.log.skip({ topic, partition }, arrival.gap);
          [batch, size] = [[], batchSize()];
        }
      }
    }
  }

  async stanceOf(name: string) {
    const { checkpoint } = await readTableState(this.bus, this.contract, tableOf(this.contract, name), false);
    return checkpoint?.audit?.stance ?? stanceOf([]);
  }

  async resume(tables = [...this.contract.tables.keys()]): Promise<void> {
    for (const table of tables) {
      const { halting: incidents } = await this.stanceOf(table);
      const request = { table, who: 'owner', why: 'mended', action: 'resume', incidents } as const;
      if (incidents.length > 0) await sendCommand(this.bus, this.contract, request, this.nowMs);
    }
  }

  /** Owners look at the status, and may clear tables or decide on held windows. Some ask twice. */
  async ownersAct(random: Random, chance: number): Promise<void> {
    const context = this.context();
    for (const { table, incidents, gate } of (await statusIn(context)).tables) {
      if ((await this.stanceOf(table)).halting.length > 0) {
        if (random.chance(chance)) await this.resume([table]);
        continue;
      }
      const requests = [
        ...(incidents.length > 0 ? [{}] : []),
        ...(gate?.windows ?? []).map(({ start }) => ({ windows: [start], discard: random.chance(0.4) })),
      ];
      for (const request of requests.filter(() => random.chance(chance))) {
        for (let times = random.pick([1, 1, 2]); times > 0; times--)
          await requestRelease(context, { table, who: 'owner', why: 'checked', ...request });
      }
    }
  }
}
