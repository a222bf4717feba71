/** The columns that a drill reads besides those of the checks. */

import { type Contract, hasColumn } from '../core/contract/contract.ts';
import { victimsOf } from '../core/drill/pipeline.ts';
import { isRead, namedColumns, Survey, segmentColumns, standIns } from '../core/drill/survey.ts';
import { hasCode } from '../core/errors.ts';
import { BLOCK_ROWS, type ColumnRequest } from '../core/rows.ts';
import type { Feed } from './history-feeds.ts';
import { leavesOf, MOST_COLUMNS } from './init-source.ts';

const SAMPLE_ROWS = 4 * BLOCK_ROWS;
/** Ends a scan early. */
const SAMPLED = new Error('The sample is full.');

export class DrillColumns {
  /** By table: the columns that its rows have. */
  readonly available = new Map<string, readonly string[]>();
  private readonly chosen = new Map<string, readonly string[]>();

  constructor(private readonly asked: readonly string[] | undefined) {}

  /** A table that is made from another reads that one's segments too, so that a missing one can be passed on. */
  async extras(feed: Feed, contract: Contract): Promise<ColumnRequest[]> {
    const { table, columns } = feed;
    this.available.set(table.name, columns);
    const upstream = [...contract.tables.values()]
      .filter((other) => victimsOf(contract, other).includes(table))
      .flatMap((other) => [...segmentColumns(other), ...(this.chosen.get(other.name) ?? [])]);
    const chosen = this.asked ?? standIns(table, await sampleOf(feed));
    this.chosen.set(table.name, chosen);
    return [...new Set([...upstream, ...chosen])]
      .filter((column) => hasColumn(columns, column))
      .filter((column) => !isRead(table, column, 'value'))
      .map((column) => ({ column, as: 'value' }));
  }

  unwatched(table: Feed['table']): string[] {
    const named = namedColumns(table);
    return fieldsOf(this.available.get(table.name) ?? []).filter((column) => !named.includes(column));
  }
}

function fieldsOf(columns: readonly string[]): string[] {
  return leavesOf(columns).filter((column) => !column.startsWith('$'));
}

async function sampleOf(feed: Feed): Promise<Survey> {
  const columns = fieldsOf(feed.columns)
    .slice(0, MOST_COLUMNS)
    .map((column): ColumnRequest => ({ column, as: 'value' }));
  const survey = new Survey();
  let rows = 0;
  try {
    await feed.scan({ columns, timezone: feed.table.rules.timezone }, (_, block) => {
      survey.add(columns, block);
      rows += block.count;
      if (rows >= SAMPLE_ROWS) throw SAMPLED;
    });
  } catch (error) {
    // A column that the contract does not name may be unreadable. If one that it names is, the real scan says so.
    if (error !== SAMPLED && !hasCode(error, 'file')) throw error;
  }
  return survey;
}
