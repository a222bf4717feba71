import { addCounts, noRecords } from '../../core/engine/open-window.ts';
import type { Verdict } from '../../core/events.ts';
import type { Manifest, Run, TrustedRelease } from './records.ts';

export function extendRun(run: Run | null, verdict: Verdict, contract: string): Run {
  const counts = { ...(run?.counts ?? noRecords()) };
  addCounts(counts, verdict);
  const ranges = new Map(run?.offsets.map((range) => [range.partition, range]));
  for (const range of verdict.offsets) {
    // Rows within the grace period may lie before those of the window ahead.
    const { from, to } = ranges.get(range.partition) ?? range;
    ranges.set(range.partition, {
      partition: range.partition,
      from: Number(from) < Number(range.from) ? from : range.from,
      to: Number(to) > Number(range.to) ? to : range.to,
    });
  }
  const offsets = [...ranges.values()].sort((a, b) => a.partition - b.partition);
  const windows = (run?.windows ?? 0) + 1;
  return { start: run?.start ?? verdict.start, end: verdict.end, windows, counts, offsets, contract };
}

export function pointerTo(manifest: Run & Pick<Manifest, 'release' | 'sha256' | 'files'>): TrustedRelease {
  const { release, sha256, start, end, windows, counts, offsets, contract, files } = manifest;
  return { release, manifest: sha256, start, end, windows, counts, offsets, contract, files };
}
