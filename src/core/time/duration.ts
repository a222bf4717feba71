import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from './zone.ts';

const UNIT_MS: Record<string, number> = { d: DAY_MS, h: HOUR_MS, m: MINUTE_MS, s: SECOND_MS, ms: 1 };

/** Reads "15m", "1.5h" or "1h30m". Undefined if the text is no duration. */
export function parseDuration(text: string): number | undefined {
  if (!/^(\d+(\.\d+)? ?(ms|[dhms]) ?)+$/.test(text)) return undefined;
  let total = 0;
  for (const [, amount, unit] of text.matchAll(/([\d.]+) ?(ms|[dhms])/g))
    total += Number(amount) * UNIT_MS[unit];
  return Math.round(total);
}

/** The two largest units: "1h 30m". */
export function formatDuration(durationMs: number): string {
  const parts: string[] = [];
  let rest = Math.round(durationMs);
  for (const [unit, size] of Object.entries(UNIT_MS)) {
    if (rest >= size) parts.push(`${Math.floor(rest / size)}${unit}`);
    rest %= size;
  }
  return parts.slice(0, 2).join(' ') || '0s';
}

export function iso(epochMs: number): string {
  return new Date(epochMs).toISOString();
}
