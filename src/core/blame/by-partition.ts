/** For a check on a column's values, where no one row is at fault: each partition is judged alone. */
import type { Check } from '../checks/check.ts';
import { noRecords } from '../engine/open-window.ts';
import { fires } from '../evidence/evidence.ts';
import type { SummaryKind } from '../summaries/summary.ts';
import { accountFor, blameRows, mergeSpots, type Spot, spotOf } from './faults.ts';

interface Apart {
  readonly spots: Spot[];
  /** In the order of `spots`. */
  readonly summaries: unknown[];
}

export function perPartition(inner: SummaryKind<unknown>): SummaryKind<Apart> {
  const summaryOf = ({ spots, summaries }: Apart, spot: Spot): unknown => {
    if (summaries.length < spots.length) summaries.push(inner.create());
    return summaries[spots.lastIndexOf(spot)];
  };
  return {
    create: () => ({ spots: [], summaries: [] }),
    add(apart, selection) {
      const { partition, block, rows, from, to } = selection;
      if (to === from) return;
      const spot = spotOf(apart.spots, partition);
      spot.rows += to - from;
      spot.first = Math.min(spot.first, block.offsets[rows[from]]);
      inner.add(summaryOf(apart, spot), selection);
    },
    merge(into, other) {
      for (const [at, spot] of other.spots.entries()) {
        mergeSpots(into.spots, [spot]);
        inner.merge(summaryOf(into, spotOf(into.spots, spot.partition)), other.summaries[at]);
      }
    },
  };
}

export function wholeOf(inner: SummaryKind<unknown>, { summaries }: Apart): unknown {
  if (summaries.length === 1) return summaries[0];
  const whole = inner.create();
  for (const summary of summaries) inner.merge(whole, summary);
  return whole;
}

export function byPartition(check: Check): Check<Apart> {
  return {
    ...check,
    summary: perPartition(check.summary),
    judge(state, apart, window) {
      const { spots, summaries } = apart;
      const finding = check.judge(state, wholeOf(check.summary, apart), window);
      if (!fires(finding.outcome)) return finding;
      // A window that fires leaves the reference as it was, so a copy of the state measures each part against it.
      const stored = spots.length > 1 ? JSON.stringify(state) : undefined;
      const shares =
        stored === undefined
          ? []
          : spots.map(({ partition: name, rows }, at) => {
              const counts = { ...noRecords(), rows };
              const { value, reference } = check.judge(JSON.parse(stored), summaries[at], {
                ...window,
                counts,
              });
              return { name, size: rows, excess: rows * Math.abs((value ?? 0) - (reference ?? value ?? 0)) };
            });
      return { ...finding, blame: blameRows(spots, accountFor(shares)) };
    },
  };
}
