/** What is missing has no offsets, so a partition is known by having less, or more, than its usual share of a total. */
import type { Check, Finding } from '../checks/check.ts';
import { fires } from '../evidence/evidence.ts';
import { perPartition, wholeOf } from './by-partition.ts';
import { accountFor, blameRows, type Spot } from './faults.ts';

/** Partitions from this one on are files, which come and go and have no usual share. */
const MAX_PARTITIONS = 1024;
/** What is left of a partition's remembered amount after a window. */
const FADE = 0.9;
/** Keeps the stored state short. */
const DIGITS = 4;

/** `amountOf` gives one partition's part of the total, from its summary. */
export function byShare(check: Check, amountOf: (summary: unknown, spot: Spot) => number): Check {
  const summary = perPartition(check.summary);
  const shared: Check<ReturnType<typeof summary.create>, { partitionShares?: number[] }> = {
    ...check,
    summary,
    createState: () => ({ ...(check.createState() as object), partitionShares: [] }),
    judge(state, apart, window) {
      const finding = check.judge(state, wholeOf(check.summary, apart), window);
      const { spots, summaries } = apart;
      const usual = state.partitionShares ?? [];
      const amounts = new Map(spots.map((spot, at) => [spot.partition, amountOf(summaries[at], spot)]));
      if (fires(finding.outcome))
        return { ...finding, blame: blameRows(spots, accusedOf(amounts, usual, finding)) };
      if (spots.length === 0 || spots.some(({ partition }) => partition >= MAX_PARTITIONS)) return finding;
      state.partitionShares = Array.from(
        { length: Math.max(usual.length - 1, ...amounts.keys()) + 1 },
        (_, at) => Number(((usual[at] ?? 0) * FADE + (amounts.get(at) ?? 0)).toPrecision(DIGITS)),
      );
      return finding;
    },
  };
  return shared;
}

function accusedOf(
  amounts: ReadonlyMap<number, number>,
  usual: readonly number[],
  { value, reference }: Finding,
): number[] {
  const total = usual.reduce((sum, each) => sum + each, 0);
  // Amounts that cancel each other are no shares of their total.
  if (!value || !reference || total === 0 || usual.some((each) => each * total < 0)) return [];
  const known = [...usual.keys()].filter((partition) => Math.abs(usual[partition] / total) > 1e-6);
  return accountFor(
    [...new Set([...known, ...amounts.keys()])].map((name) => {
      const due = ((usual[name] ?? 0) / total) * reference;
      const excess = Math.sign(value - reference) * ((amounts.get(name) ?? 0) - due);
      return { name, size: Math.abs(due), excess };
    }),
  );
}
