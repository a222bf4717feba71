import type { RecordBatch } from '../codecs/record-batch.ts';
import { planOf, type Table, type TimeRules } from '../core/contract/table.ts';
import type { Booker } from '../core/engine/booker.ts';
import type { ColumnRequest, RowBlock } from '../core/rows.ts';
import type { RecordScanner, SchemaCatalog } from './schemas/index.ts';

/** Scans a table's records, each under the time rules that it is booked by. */
export class Scanners {
  private readonly byRules = new Map<string, RecordScanner>();

  constructor(
    private readonly catalog: SchemaCatalog,
    private readonly table: Table,
    private readonly reads: readonly ColumnRequest[],
  ) {}

  async scannerFor(rules: TimeRules): Promise<RecordScanner> {
    const name = `${rules.timezone} ${rules.time}`;
    const scanner =
      this.byRules.get(name) ?? (await this.catalog.scanner(this.table, planOf(this.reads, rules)));
    this.byRules.set(name, scanner);
    return scanner;
  }

  async scan(
    booker: Booker,
    batches: readonly RecordBatch[],
    from: number,
    to: number,
    onBlock: (block: RowBlock) => void,
  ): Promise<void> {
    for (let at = from; at < to; ) {
      const { rules, until } = booker.rulesAt(at);
      const scanner = await this.scannerFor(rules);
      await scanner.scan(batches, at, Math.min(to, until), onBlock);
      at = until;
    }
  }
}
