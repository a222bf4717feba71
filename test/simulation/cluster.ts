/** Instances of the real checker and gate, moved on one bus call at a time in a seeded order. */
import { setImmediate as microtasksDone } from 'node:timers/promises';
import { checker } from '../../consumers/checker.ts';
import { gate } from '../../consumers/gate.ts';
import type { Random } from '../../producers/estate/random.ts';
import type { Bus, Membership } from '../../src/bus/port.ts';
import { hasCode } from '../../src/core/errors.ts';
import type { Context } from '../../src/runtime/task.ts';
import { type Worker, workersFor } from '../../src/runtime/worker.ts';
import { type Caller, type Fault, faultyBus, Injected } from './faulty-bus.ts';
import type { MemoryLog } from './memory-log.ts';

const ROLES = [checker, gate];
const MOST_INSTANCES = 3;
/** Far more than any healthy run takes to come to rest. */
const MOST_TURNS = 400_000;

/** The chance of each fault at each opportunity, and how often it has struck. */
export interface Weather {
  chances: Partial<Record<Fault, number>>;
  readonly struck: Map<Fault, number>;
}

export class Cluster {
  /** By role and table: what the owner's last step said. */
  readonly results = new Map<string, string>();
  private instances: Instance[] = [];
  private waiting: { instance: Instance; resume(): void }[] = [];
  private sleeping: (() => void)[] = [];
  private wokenAt = -1;
  private strikeCount = 0;
  private failure: unknown;

  constructor(
    readonly log: MemoryLog,
    readonly random: Random,
    private readonly weather: Weather,
    readonly contextOf: (bus: Bus) => Context,
  ) {}

  strikes(fault: Fault): boolean {
    if (!this.random.chance(this.weather.chances[fault] ?? 0)) return false;
    this.weather.struck.set(fault, (this.weather.struck.get(fault) ?? 0) + 1);
    this.strikeCount++;
    return true;
  }

  turn(instance: Instance): Promise<void> {
    return new Promise((resume) => this.waiting.push({ instance, resume }));
  }

  /** Until the log changes or the clock moves. */
  sleep(): Promise<void> {
    return new Promise((resume) => this.sleeping.push(resume));
  }

  watch(work: Promise<void>): void {
    work.catch((error) => {
      this.failure ??= error;
    });
  }

  /** Returns early, with true, when nothing but a frozen instance has a call to make. */
  async run(turns: number): Promise<boolean> {
    this.wokenAt = -1;
    for (let turn = 0; turn < turns; turn++) {
      this.disturb();
      await microtasksDone();
      if (this.failure) throw this.failure;
      const ready = this.waiting.filter(({ instance }) => !instance.frozen);
      if (ready.length > 0) this.waiting.splice(this.waiting.indexOf(this.random.pick(ready)), 1)[0].resume();
      if (this.wokenAt !== this.log.version && (ready.length === 0 || this.random.chance(0.02))) {
        this.wokenAt = this.log.version;
        for (const resume of this.sleeping.splice(0)) resume();
      } else if (ready.length === 0) return true;
    }
    return false;
  }

  /** Runs until every worker has had a look in which nothing changed and no fault got in its way. */
  async settle(): Promise<void> {
    for (let before = ''; before !== this.fingerprint; ) {
      before = this.fingerprint;
      this.log.settle();
      for (const instance of this.instances) instance.thaw();
      if (!(await this.run(MOST_TURNS))) throw new Error('The workers never came to rest.');
      // Each round is a chance for more faults, so a stormy run must be allowed to end.
      this.weather.chances = scaled(this.weather.chances, 0.7);
    }
  }

  private get fingerprint(): string {
    return `${this.log.version} ${this.strikeCount}`;
  }

  /** Kills every instance. */
  async close(): Promise<void> {
    for (const instance of this.instances) instance.crash();
    await microtasksDone();
  }

  private disturb(): void {
    const { random } = this;
    this.instances = this.instances.filter(({ dead }) => !dead);
    const members = this.instances.filter(({ frozen, leaving }) => !frozen && !leaving);
    const rebalance = this.strikes('rebalance');
    if (members.length === 0 || (rebalance && members.length < MOST_INSTANCES && random.chance(0.6))) {
      this.instances.push(new Instance(this));
    } else if (rebalance) {
      random.pick(members).leaving = true;
      this.wokenAt = -1;
    }
    if (this.strikes('compaction')) this.log.compact();
    if (random.chance(0.05)) this.log.settle(() => random.chance(0.3));
    if (random.chance(0.01)) random.pick(this.instances).thaw();
  }
}

function scaled(chances: Weather['chances'], factor: number): Weather['chances'] {
  return Object.fromEntries(Object.entries(chances).map(([fault, chance]) => [fault, chance * factor]));
}

/** One process. It does what the supervisor does, without its timers. */
class Instance implements Caller {
  dead = false;
  frozen = false;
  leaving = false;
  private readonly bus: Bus;
  private readonly workers: Worker[];
  private readonly memberships = new Map<string, Membership>();

  constructor(private readonly cluster: Cluster) {
    this.bus = faultyBus(cluster.log, this, cluster.random);
    this.workers = workersFor(cluster.contextOf(this.bus), ROLES);
    cluster.watch(this.live());
  }

  turn(): Promise<void> {
    return this.dead ? Promise.resolve() : this.cluster.turn(this);
  }

  strikes(fault: Fault): boolean {
    return this.cluster.strikes(fault);
  }

  crash(): void {
    this.dead = true;
    this.frozen = false;
    this.cluster.watch(this.bus.close());
  }

  /** Its session runs out, and others take its tables. */
  freeze(): void {
    this.frozen = true;
    this.cluster.watch(this.bus.close());
  }

  thaw(): void {
    if (!this.frozen) return;
    this.frozen = false;
    this.cluster.watch(this.join());
  }

  private async join(): Promise<void> {
    const joins = ROLES.map(async (role) => {
      const mine = this.workers.filter((worker) => worker.role === role);
      const units = mine.map(({ table }) => ({ id: table.name, topic: table.topic }));
      this.memberships.set(role.name, await this.bus.join({ group: role.name, units, sessionTimeoutMs: 1 }));
    });
    await Promise.all(joins);
  }

  private async live(): Promise<void> {
    await this.join();
    await Promise.all(this.workers.map((worker) => this.work(worker)));
    this.crash();
  }

  private async work(worker: Worker): Promise<void> {
    const { cluster } = this;
    const unit = `${worker.role.name} ${worker.table.name}`;
    while (!this.dead && !this.leaving) {
      const mine = this.memberships.get(worker.role.name)?.assigned().has(worker.table.name);
      // News of a hand-over comes late, so an old owner works on for a while.
      if (!mine && !(worker.isOpen && cluster.random.chance(0.8))) {
        await worker.drop();
        await cluster.sleep();
        continue;
      }
      const result = await worker.step(0).catch(survive);
      if (mine) cluster.results.set(unit, result);
      if (result !== 'busy') await cluster.sleep();
    }
    await worker.stop().catch(survive);
  }
}

function survive(error: unknown): 'busy' {
  if (error instanceof Injected || hasCode(error, 'fenced')) return 'busy';
  throw error;
}
