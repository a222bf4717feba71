import type { TopicSpec } from '../port.ts';

/** Kafka never compacts the segment being written, which by default lasts a week or a gigabyte. */
const COMPACT_SOON = { 'segment.ms': 10 * 60_000, 'segment.bytes': 64 * 2 ** 20 };

export function settingsOf({ compact, retentionMs }: TopicSpec): [string, string | number][] {
  const expires = Number.isFinite(retentionMs);
  return Object.entries({
    ...(compact && { 'cleanup.policy': expires ? 'compact,delete' : 'compact', ...COMPACT_SOON }),
    ...(retentionMs !== undefined && { 'retention.ms': expires ? Math.ceil(retentionMs) : -1 }),
  });
}
