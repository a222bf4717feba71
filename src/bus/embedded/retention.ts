import type { Change, LogState } from './state.ts';

/** As on Kafka, which looks every five minutes, a reader gets some time with rows that arrive expired. */
const LAST_SEGMENT_GRACE_MS = 5 * 60_000;

/** Drops the leading segments in which every record is older than its topic's retention. */
export function expire(state: LogState, nowMs: number): Change[] {
  const changes: Change[] = [];
  for (const { name, retentionMs, partitions } of state.topics.values()) {
    if (retentionMs === null) continue;
    partitions.forEach(({ segments }, partition) => {
      let start = 0;
      for (const segment of segments) {
        if (segment.maxTimestamp >= nowMs - retentionMs) break;
        if (segment === segments.at(-1) && nowMs - segment.writtenAtMs < LAST_SEGMENT_GRACE_MS) break;
        start = segment.end;
      }
      if (start > 0) changes.push({ type: 'trim', topic: name, partition, start });
    });
  }
  return changes;
}
