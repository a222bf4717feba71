/** Writes the usual cells of the usual types straight from a file's bytes, as `scalarWriter` would from their values. */
import { type AvroType, branchesOf } from '../../src/codecs/avro/model.ts';
import type { ByteWriter } from '../../src/codecs/files/byte-writer.ts';
import { plainInteger } from '../../src/codecs/files/number-text.ts';
import { NOTHING, NUMERAL, type Span, TEXT, UNSPANNED } from '../../src/codecs/files/span.ts';
import type { Spelling } from '../../src/codecs/files/spelling.ts';
import { plainDecimal } from '../../src/codecs/plain-decimal.ts';
import { viewOf } from '../../src/codecs/view.ts';
import type { Place } from './place.ts';

type Target = 'string' | 'int' | 'long' | 'double' | 'millis' | 'enum' | 'other';

/** More are found faster by their string. */
const SEARCHED_SYMBOLS = 16;

export class SpanWriter {
  private readonly target: Target;
  /** Of the branches, or -1 where the type is no union of null and one other. */
  private readonly nullIndex: number;
  private readonly valueIndex: number;
  private readonly spelling: Spelling;
  private readonly symbols: readonly Buffer[];

  constructor(
    type: AvroType,
    place: Place,
    private readonly out: ByteWriter,
  ) {
    const branches = branchesOf(type);
    this.nullIndex = branches.length === 2 ? branches.findIndex(({ kind }) => kind === 'null') : -1;
    this.valueIndex = this.nullIndex < 0 ? -1 : 1 - this.nullIndex;
    const sole = this.valueIndex < 0 ? type : branches[this.valueIndex];
    this.target = targetOf(sole, place);
    this.symbols =
      sole.kind === 'enum' && this.target === 'enum' ? sole.symbols.map((symbol) => Buffer.from(symbol)) : [];
    this.spelling = place.spelling;
  }

  /** False, with nothing written, when the cell has to go as a value. */
  write(found: number, span: Span): boolean {
    const { out, target } = this;
    if (found === UNSPANNED) return false;
    if (found === NOTHING) {
      if (this.nullIndex >= 0) out.byte(this.nullIndex * 2);
      return this.nullIndex >= 0;
    }
    if (target === 'string') {
      if (found !== TEXT) return false;
      this.writeBranch();
      out.long(span.to - span.from);
      out.copyPart(viewOf(span.bytes), span.from, span.to);
      return true;
    }
    const number = this.numberOf(found, span);
    if (Number.isNaN(number) || (target === 'int' && (number | 0) !== number)) return false;
    this.writeBranch();
    if (target === 'double') out.double(number);
    else out.long(number);
    return true;
  }

  private numberOf(found: number, span: Span): number {
    switch (this.target) {
      case 'double':
        return found === TEXT
          ? this.spelling.usualNumber(span)
          : plainDecimal(span.bytes, span.from, span.to);
      case 'millis':
        return found === NUMERAL ? Number.NaN : this.spelling.usualTime(span);
      case 'enum':
        return found === TEXT ? span.indexIn(this.symbols) : Number.NaN;
      case 'other':
        return Number.NaN;
      default:
        return plainInteger(span);
    }
  }

  private writeBranch(): void {
    if (this.valueIndex >= 0) this.out.byte(this.valueIndex * 2);
  }
}

function targetOf(type: AvroType, place: Place): Target {
  if (type.kind === 'string' || type.kind === 'double') return type.kind;
  if (type.kind === 'enum') return type.symbols.length <= SEARCHED_SYMBOLS ? 'enum' : 'other';
  if (type.kind !== 'int' && type.kind !== 'long') return 'other';
  const { logical } = type;
  if (logical)
    return logical.name === 'timestamp' && logical.unitsPerMs === 1 && !logical.local ? 'millis' : 'other';
  // A time column of a nested row is read as a time even where its type is a plain long.
  return place.isTime && place.file.source.nesting ? 'other' : type.kind;
}
