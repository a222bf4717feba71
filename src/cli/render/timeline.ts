import type { Status } from '../../core/events.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../core/time/zone.ts';

/** Milliseconds spent in each status. */
export type StatusTime = Record<Status, number>;

interface Bucket {
  startMs: number;
  endMs: number;
  readonly time: StatusTime;
}

/** Each divides the next and the chart's longer steps, so a bucket seldom straddles two columns. */
const RESOLUTIONS_MS = [1000, MINUTE_MS, 5 * MINUTE_MS, 15 * MINUTE_MS, HOUR_MS, DAY_MS];
const MAX_BUCKETS = 4096;

/** One table's statuses over time, in buckets that grow coarser instead of more numerous. */
export class Timeline {
  startMs = Infinity;
  endMs = -Infinity;
  private resolutionMs = RESOLUTIONS_MS[0];
  private buckets = new Map<number, Bucket>();

  add(startMs: number, endMs: number, status: Status): void {
    this.startMs = Math.min(this.startMs, startMs);
    this.endMs = Math.max(this.endMs, endMs);
    this.bucketFor(startMs, endMs).time[status] += endMs - startMs;
    while (this.buckets.size > MAX_BUCKETS) this.coarsen();
  }

  columns(fromMs: number, stepMs: number, count: number): StatusTime[] {
    const columns = Array.from({ length: count }, noTime);
    for (const { startMs, endMs, time } of this.buckets.values()) {
      for (let at = Math.floor((startMs - fromMs) / stepMs); fromMs + at * stepMs < endMs; at++) {
        const leftMs = fromMs + at * stepMs;
        const overlapMs = Math.min(endMs, leftMs + stepMs) - Math.max(startMs, leftMs);
        addTime(columns[at], time, overlapMs / (endMs - startMs));
      }
    }
    return columns;
  }

  private bucketFor(startMs: number, endMs: number): Bucket {
    const index = Math.floor(startMs / this.resolutionMs);
    const bucket = this.buckets.get(index) ?? { startMs, endMs, time: noTime() };
    bucket.startMs = Math.min(bucket.startMs, startMs);
    bucket.endMs = Math.max(bucket.endMs, endMs);
    this.buckets.set(index, bucket);
    return bucket;
  }

  private coarsen(): void {
    const finer = this.buckets;
    this.resolutionMs = RESOLUTIONS_MS.find((ms) => ms > this.resolutionMs) ?? 2 * this.resolutionMs;
    this.buckets = new Map();
    for (const { startMs, endMs, time } of finer.values())
      addTime(this.bucketFor(startMs, endMs).time, time, 1);
  }
}

function noTime(): StatusTime {
  return { OK: 0, WARN: 0, CRITICAL: 0, QUARANTINED: 0 };
}

function addTime(into: StatusTime, time: StatusTime, share: number): void {
  for (const status of Object.keys(time) as Status[]) into[status] += time[status] * share;
}
