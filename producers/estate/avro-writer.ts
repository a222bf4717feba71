const MAX_ROW_BYTES = 256;
const DIGIT_ZERO = 48;

/**
 * Writes one Avro row at a time into a reused buffer. It spares an object and several strings a row,
 * which are most of what a general encoder would cost here. Text is ASCII.
 */
export class AvroWriter {
  private readonly bytes = new Uint8Array(MAX_ROW_BYTES);
  private readonly view = new DataView(this.bytes.buffer);
  private readonly prefixes = Array.from({ length: MAX_ROW_BYTES }, (_, end) => this.bytes.subarray(0, end));
  private at = 0;

  /** The row so far, valid until the next write. */
  finish(): Uint8Array {
    const row = this.prefixes[this.at];
    this.at = 0;
    return row;
  }

  /** An int, a date or an enum's index: from 0 to 2^30. */
  int(value: number): void {
    let rest = value << 1;
    for (; rest > 0x7f; rest >>>= 7) this.bytes[this.at++] = rest | 0x80;
    this.bytes[this.at++] = rest;
  }

  /** Not negative. */
  long(value: number): void {
    let rest = value * 2;
    for (; rest > 0x7f; rest = Math.floor(rest / 128)) this.bytes[this.at++] = rest | 0x80;
    this.bytes[this.at++] = rest;
  }

  double(value: number): void {
    this.view.setFloat64(this.at, value, true);
    this.at += 8;
  }

  boolean(value: boolean): void {
    this.bytes[this.at++] = value ? 1 : 0;
  }

  /** The branch of a union of null and one type. Write the value next when this returns true. */
  optional(isNull: boolean): boolean {
    this.bytes[this.at++] = isNull ? 0 : 2;
    return !isNull;
  }

  text(value: string): void {
    this.int(value.length);
    this.ascii(value);
  }

  /** A string such as INV-00001234. `serial` is below 2^31, and is cut to its last `digits` digits. */
  id(prefix: string, serial: number, digits: number, suffix = ''): void {
    this.int(prefix.length + digits + suffix.length);
    this.ascii(prefix);
    for (let rest = serial | 0, at = this.at + digits - 1; at >= this.at; at--) {
      const tens = (rest / 10) | 0;
      this.bytes[at] = DIGIT_ZERO + rest - tens * 10;
      rest = tens;
    }
    this.at += digits;
    this.ascii(suffix);
  }

  private ascii(value: string): void {
    const { bytes, at } = this;
    for (let i = 0; i < value.length; i++) bytes[at + i] = value.charCodeAt(i);
    this.at += value.length;
  }
}
