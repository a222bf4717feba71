import { IANAZone } from 'luxon';

export const SECOND_MS = 1000;
export const MINUTE_MS = 60 * SECOND_MS;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
export const YEAR_MS = 366 * DAY_MS;

const CACHED_DAYS = 50_000;

/** A time zone. "Wall" times are local clock readings, written as if they were epoch milliseconds. */
export class Zone {
  private static readonly known = new Map<string, Zone>();
  /** The offset at the start of each UTC day. Asking the platform costs microseconds, too much per row. */
  private readonly dayOffsets = new Map<number, number>();

  private constructor(private readonly rules: IANAZone | undefined) {}

  static isValid(name: string): boolean {
    return name === 'UTC' || IANAZone.isValidZone(name);
  }

  static named(name: string): Zone {
    const zone = Zone.known.get(name) ?? new Zone(name === 'UTC' ? undefined : IANAZone.create(name));
    Zone.known.set(name, zone);
    return zone;
  }

  toWall(epochMs: number): number {
    return epochMs + this.offsetMs(epochMs);
  }

  /** A repeated wall time gives its first occurrence; a skipped one moves forward by the gap. */
  toEpoch(wallMs: number): number {
    const before = this.offsetMs(wallMs - DAY_MS);
    if (this.offsetMs(wallMs - before) === before) return wallMs - before;
    const after = this.offsetMs(wallMs + DAY_MS);
    return wallMs - (this.offsetMs(wallMs - after) === after ? after : before);
  }

  private offsetMs(epochMs: number): number {
    if (!this.rules) return 0;
    const day = Math.floor(epochMs / DAY_MS);
    const offset = this.dayOffsetMs(this.rules, day);
    return offset === this.dayOffsetMs(this.rules, day + 1) ? offset : lookUp(this.rules, epochMs);
  }

  private dayOffsetMs(rules: IANAZone, day: number): number {
    let offset = this.dayOffsets.get(day);
    if (offset === undefined) {
      if (this.dayOffsets.size >= CACHED_DAYS) this.dayOffsets.clear();
      offset = lookUp(rules, day * DAY_MS);
      this.dayOffsets.set(day, offset);
    }
    return offset;
  }
}

function lookUp(rules: IANAZone, epochMs: number): number {
  return Math.round(rules.offset(epochMs) * MINUTE_MS);
}
