import assert from 'node:assert/strict';
import { type Command, startSentinel } from '../support/cli.ts';
import { TABLES } from './estate.ts';
import { until } from './wait.ts';

/** The instances of one role. */
export class Fleet {
  readonly live = new Set<Command>();
  readonly all: Command[] = [];

  constructor(
    readonly role: 'checker' | 'gate',
    private readonly contract: string,
    private readonly fail: (error: Error) => void,
  ) {}

  start(): Command {
    const instance = startSentinel(['run', '-c', this.contract, '--only', this.role, '--json']);
    this.live.add(instance);
    this.all.push(instance);
    void instance.ended.then(({ status, stderr }) => {
      if (this.live.has(instance))
        this.fail(new Error(`A ${this.role} ended by itself with status ${status}:\n${stderr.slice(-3000)}`));
    });
    return instance;
  }

  /** The instances that hold tables, once every table is held. */
  owners(): Promise<Command[]> {
    return until(`every table to have a ${this.role}`, () => {
      const owners = [...this.live].filter((instance) => instance.tables(this.role).length > 0);
      const held = new Set(owners.flatMap((instance) => instance.tables(this.role)));
      return held.size === TABLES.length ? owners : undefined;
    });
  }

  async replace(instance: Command): Promise<void> {
    this.live.delete(instance);
    assert.equal((await instance.stop('SIGKILL')).status, 'SIGKILL');
    this.start();
  }

  /** Starts instances, or stops the oldest cleanly, until the tables are spread evenly over `size`. */
  async scale(size: number): Promise<void> {
    while (this.live.size < size) this.start();
    await Promise.all(
      [...this.live].slice(0, this.live.size - size).map(async (instance) => {
        this.live.delete(instance);
        const { status, stderr } = await instance.stop();
        assert(status === 0 || status === 1, `SIGTERM ended a ${this.role} with ${status}:\n${stderr}`);
      }),
    );
    await until(`the tables to spread over ${size} ${this.role}s`, () =>
      [...this.live].every((instance) => instance.tables(this.role).length === TABLES.length / size),
    );
  }
}
