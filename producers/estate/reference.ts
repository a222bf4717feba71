import { randomFor } from './random.ts';
import type { Settings } from './settings.ts';
import { byTable, drawAmount, TABLES, type TableName } from './tables.ts';

export interface DriftReference {
  readonly edges: number[];
  readonly shares: number[];
}

export type DriftReferences = Record<TableName, DriftReference | undefined>;

export const BUCKETS = 10;
const REFERENCE_DAYS = 30;
/** 90,000 values in all put the reference's own error near a PSI of 0.0001. */
const SAMPLE_PER_DAY = 3000;

/** Deciles of each table's amounts, measured on a sample of the healthy days before the run. */
export function measureReferences(settings: Settings): DriftReferences {
  const random = randomFor(settings.seed, 'reference');
  return byTable((table) => {
    const { amounts } = TABLES[table];
    if (!amounts) return undefined;
    const sample = new Float64Array(REFERENCE_DAYS * SAMPLE_PER_DAY).map(() =>
      drawAmount(random, amounts, 0),
    );
    sample.sort();
    const edges = Array.from(
      { length: BUCKETS - 1 },
      (_, i) => sample[((i + 1) * sample.length) / BUCKETS - 1],
    );
    const counts = new Array<number>(BUCKETS).fill(0);
    for (const value of sample) counts[bucketOf(edges, value)]++;
    return { edges, shares: counts.map((count) => count / sample.length) };
  });
}

export function bucketOf(edges: readonly number[], value: number): number {
  let bucket = 0;
  while (bucket < edges.length && value > edges[bucket]) bucket++;
  return bucket;
}
