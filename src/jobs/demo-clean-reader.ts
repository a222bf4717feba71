/** A downstream consumer of the clean topics, which checks each row that it gets against the verdicts. */
import type { Bus } from '../bus/port.ts';
import { visitRecords } from '../codecs/record-batch.ts';
import type { Contract } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import type { SentinelEvent } from '../core/events.ts';
import { MarkReader } from '../runtime/gate/headers.ts';
import { heldRows, readGateState } from '../runtime/gate/state.ts';
import { batchesToEnd } from '../runtime/read.ts';
import { gatedTopics } from '../runtime/state/topics.ts';
import type { Context } from '../runtime/task.ts';

export interface CleanReading {
  tables: string[];
  rows: number;
  /** Rows that it got although their window was CRITICAL. */
  rowsOfCriticalWindows: number;
  /** Rows that the gate kept from it. */
  held: number;
}

export class CleanReader {
  private readonly tables: Table[];
  private readonly critical = new Set<string>();
  private readonly offsets = new Map<string, number>();
  private rows = 0;
  private bad = 0;

  constructor(
    private readonly bus: Bus,
    contract: Contract,
  ) {
    this.tables = [...contract.tables.values()].filter((table) => table.gate);
  }

  add(event: SentinelEvent): void {
    if (event.type === 'verdict' && event.status === 'CRITICAL')
      this.critical.add(`${event.table} ${event.start}`);
  }

  async read(): Promise<void> {
    const marks = new MarkReader();
    for (const table of this.tables) {
      const topic = gatedTopics(table).clean;
      const [info] = await this.bus.describe([topic]);
      for (const partition of info?.partitions.keys() ?? []) {
        const name = `${topic} ${partition}`;
        for await (const { batches, from } of batchesToEnd(
          this.bus,
          { topic, partition, offset: this.offsets.get(name) ?? 0 },
          true,
        )) {
          visitRecords(batches, from, (cursor) => {
            this.rows++;
            this.bad += +this.critical.has(`${table.name} ${marks.read(cursor)?.window}`);
            this.offsets.set(name, cursor.offset + 1);
          });
        }
      }
    }
  }

  async finish({ contract }: Context): Promise<CleanReading> {
    await this.read();
    let held = 0;
    for (const table of this.tables) held += heldRows(await readGateState(this.bus, contract, table, true));
    return {
      tables: this.tables.map(({ name }) => name),
      rows: this.rows,
      rowsOfCriticalWindows: this.bad,
      held,
    };
  }
}
