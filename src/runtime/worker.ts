import type { Writer } from '../bus/port.ts';
import type { Table } from '../core/contract/table.ts';
import { type Context, openWriterFor, type Role, type StepResult, type Task } from './task.ts';

/** Keeps one task open: it fences earlier owners, and starts again from the last commit when it must. */
export class Worker {
  private open: { writer: Writer; task: Task } | undefined;

  constructor(
    private readonly context: Context,
    readonly role: Role,
    readonly table: Table,
  ) {}

  get isOpen(): boolean {
    return this.open !== undefined;
  }

  /** After an error, or a topic that changed, the next step opens the task again. */
  async step(waitMs: number): Promise<Exclude<StepResult, 'stale'>> {
    try {
      this.open ??= await this.start();
      const result = await this.open.task.step(waitMs);
      if (result !== 'stale') return result;
      await this.drop();
      return 'busy';
    } catch (error) {
      await this.drop();
      throw error;
    }
  }

  async stop(): Promise<void> {
    try {
      await this.open?.task.flush();
    } finally {
      await this.drop();
    }
  }

  /** Gives up the task without committing. */
  async drop(): Promise<void> {
    const { writer, task } = this.open ?? {};
    this.open = undefined;
    task?.close?.();
    // Its events are reported if it succeeds. If not, the next owner does that work again.
    await task?.settled?.().catch(() => {});
    await writer?.close();
  }

  private async start(): Promise<{ writer: Writer; task: Task }> {
    const writer = await openWriterFor(this.context, this.role, this.table);
    try {
      return { writer, task: await this.role.open(this.context, this.table, writer) };
    } catch (error) {
      await writer.close();
      throw error;
    }
  }
}

export function workersFor(context: Context, roles: readonly Role[]): Worker[] {
  const tables = [...context.contract.tables.values()];
  return roles.flatMap((role) => tables.filter(role.covers).map((table) => new Worker(context, role, table)));
}

/** Steps the workers in turn until none has anything left to do at this time. For simulated clocks. */
export async function settle(workers: readonly Worker[]): Promise<void> {
  for (let busy = true; busy; ) {
    busy = false;
    for (const worker of workers) {
      while ((await worker.step(0)) === 'busy') busy = true;
    }
  }
}
