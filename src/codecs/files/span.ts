/** Where a cell lies among a file's bytes, so that reading it makes no string. */
import type { Zone } from '../../core/time/zone.ts';
import { startsWith } from '../avro/wire.ts';
import { usualTimeAt } from '../time-text.ts';

/** The cell has to be asked for as a value. */
export const UNSPANNED = 0;
/** Null, or one of `file.nullValues`. */
export const NOTHING = 1;
/** A string, as UTF-8 with no quotes or escapes. */
export const TEXT = 2;
/** A JSON number that is only digits, with at most a minus. */
export const WHOLE = 3;
/** Any other JSON number. */
export const NUMERAL = 4;

export class Span {
  bytes: Buffer = Buffer.alloc(0);
  from = 0;
  to = 0;
  /** `produce` asks for a row's time several times over. */
  private readonly dated = { bytes: this.bytes, from: -1, epochMs: Number.NaN };
  private readonly nullTexts: readonly Buffer[];
  private readonly nullNumbers: readonly number[];

  constructor(nullValues: readonly string[] = []) {
    this.nullTexts = nullValues.map((text) => Buffer.from(text));
    this.nullNumbers = nullValues.map(Number).filter((number) => !Number.isNaN(number));
  }

  text(from: number, to: number): number {
    this.from = from;
    this.to = to;
    return this.nullTexts.length > 0 && this.indexIn(this.nullTexts) >= 0 ? NOTHING : TEXT;
  }

  number(from: number, to: number, isWhole: boolean): number {
    this.from = from;
    this.to = to;
    // A null value of -999 also stands for -999.0, which only the parsed number shows.
    return this.nullNumbers.length > 0 ? UNSPANNED : isWhole ? WHOLE : NUMERAL;
  }

  /** `zone` must be the same each time. */
  usualTime(zone: Zone): number {
    const { bytes, from, dated } = this;
    if (dated.from !== from || dated.bytes !== bytes) {
      dated.bytes = bytes;
      dated.from = from;
      dated.epochMs = usualTimeAt(bytes, from, this.to, zone);
    }
    return dated.epochMs;
  }

  /** Whether it starts with an ASCII letter, as no number does. */
  isWord(): boolean {
    return ((this.bytes[this.from] | 0x20) - 0x61) >>> 0 < 26;
  }

  /** NaN when it is none of them. */
  indexIn(texts: readonly Buffer[]): number {
    const { bytes, from, to } = this;
    for (let at = 0; at < texts.length; at++)
      if (texts[at].length === to - from && startsWith(bytes, from, texts[at])) return at;
    return Number.NaN;
  }
}
