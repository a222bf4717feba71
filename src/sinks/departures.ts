/** Ends the incidents of tables that have left the contract. No checker will, and `release` does not know them. */
import type { Contract } from '../core/contract/contract.ts';
import { iso } from '../core/time/duration.ts';
import { STUCK_MS } from '../runtime/health/broker-watch.ts';
import type { Tracked } from './dispatcher.ts';
import type { Ledger, Shelf } from './ledger.ts';
import type { Heard } from './lookout.ts';
import type { PagerAlert } from './sink.ts';

export class Departures {
  /** Every table that a pager has had. One that none has had may be new to the checker alone. */
  private readonly known: Shelf<object>;

  constructor(
    private readonly contract: Contract,
    ledger: Ledger,
    private readonly beats: ReadonlyMap<string, Heard>,
  ) {
    this.known = ledger.shelf('tables');
    for (const table of contract.tables.keys()) if (!this.known.get(table)) this.known.set(table, {});
  }

  look(nowMs: number, open: Iterable<Tracked>): PagerAlert[] {
    return [...open].flatMap(({ alerts, resolved }): PagerAlert[] => {
      const last = alerts[alerts.length - 1];
      if (!this.hasLeft(last.table, nowMs)) return [];
      const resolution = 'its table is no longer in the contract';
      const ending = {
        id: `${last.incident}/resolved`,
        state: 'resolved',
        at: iso(nowMs),
        resolution,
      } as const;
      return [{ ...(resolved ?? { ...last, ...ending }), backfill: false }];
    });
  }

  /** While a checker still works on it, this pager's contract may be the older one. */
  private hasLeft(table: string, nowMs: number): boolean {
    if (this.contract.tables.has(table) || !this.known.get(table)) return false;
    return nowMs - (this.beats.get(table)?.heardMs ?? -Infinity) > STUCK_MS;
  }
}
