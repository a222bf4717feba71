/** Appends to a list that keeps only its last `limit` entries. */
export function remember<Value>(list: Value[], value: Value, limit: number): void {
  list.push(value);
  if (list.length > limit) list.shift();
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = sorted.length >> 1;
  return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;
}

/** The largest value of each period, as [period, value], oldest first. */
export type Peaks = [period: number, value: number][];

export function rememberPeak(peaks: Peaks, period: number, value: number, limit: number): void {
  const last = peaks.at(-1);
  if (last && last[0] >= period) last[1] = Math.max(last[1], value);
  else remember(peaks, [period, value], limit);
}
