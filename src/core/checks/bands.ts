/** What a chart draws behind a result. Figures are rounded, since every verdict carries them. */
import type { Bands } from '../events.ts';
import type { Range, Thresholds } from '../evidence/evidence.ts';

/** For thresholds that are relative changes either way. */
export function bandsAround(
  reference: number,
  { warn, critical }: Thresholds,
  expected: Range | undefined,
  counts: boolean,
): Bands {
  const unit = counts ? Math.max(reference, 1) : Math.abs(reference);
  const around = (change: number): Range => [
    Math.max(reference - change * unit, counts ? 0 : -Infinity),
    reference + change * unit,
  ];
  return bandsOf(around(warn), around(critical), expected);
}

/** For thresholds that are added to the reference, where a fall never fires. */
export function bandsAbove(reference: number, { warn, critical }: Thresholds, expected?: Range): Bands {
  return bandsOf([0, reference + warn], [0, reference + critical], expected);
}

function bandsOf(warn: Range, critical: Range, expected: Range | undefined): Bands {
  const bands: Bands = { warn: shortRange(warn), critical: shortRange(critical) };
  if (expected) bands.expected = shortRange(expected);
  return bands;
}

function shortRange(range: Range): number[] {
  return [shortened(range[0]), shortened(range[1])];
}

/** Whole from 1,000 on, and otherwise about four significant digits. */
function shortened(value: number): number {
  const size = Math.abs(value);
  const scale = size >= 1000 ? 1 : size >= 10 ? 100 : size >= 0.1 ? 1e4 : 1e6;
  return size < 1e-4 && size > 0 ? Number(value.toPrecision(3)) : Math.round(value * scale) / scale;
}
