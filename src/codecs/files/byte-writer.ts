/** Below these, a loop beats the fixed cost of a native call. */
const SHORT_TEXT_CHARS = 48;
const SHORT_COPY_BYTES = 256;
const CACHED_VIEWS = 1024;
const QUOTE = 0x22;

export function isInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

/** At least `size` bytes. */
export function twosComplement(value: bigint, size = 1): Buffer {
  let length = size;
  while (BigInt.asIntN(length * 8, value) !== value) length++;
  const hex = BigInt.asUintN(length * 8, value).toString(16);
  return Buffer.from(hex.padStart(length * 2, '0'), 'hex');
}

/** Avro's primitive encodings, into a buffer that grows and is reused. Move `at` back to undo. */
export class ByteWriter {
  bytes = Buffer.allocUnsafe(1024);
  /** Of `bytes`. */
  view = new DataView(this.bytes.buffer, this.bytes.byteOffset, this.bytes.length);
  at = 0;
  /** By length. Making one costs more than encoding a few cells. */
  private readonly views = new Array<Buffer | undefined>(CACHED_VIEWS);

  /** Valid until the next write. */
  written(): Buffer {
    const view = this.views[this.at] ?? this.bytes.subarray(0, this.at);
    if (this.at < CACHED_VIEWS) this.views[this.at] = view;
    return view;
  }

  reserve(length: number): void {
    if (this.at + length > this.bytes.length) this.grow(length);
  }

  private grow(length: number): void {
    const larger = Buffer.allocUnsafe(Math.max(this.at + length, this.bytes.length * 2));
    this.bytes.copy(larger, 0, 0, this.at);
    this.bytes = larger;
    this.view = new DataView(larger.buffer, larger.byteOffset, larger.length);
    this.views.fill(undefined);
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.at++] = value;
  }

  /** A whole number within 64 bits. */
  long(value: number): void {
    if (value >= 0 && value < 64) this.byte(value * 2);
    else this.longWords(Math.floor(value / 2 ** 32) | 0, value | 0);
  }

  longWords(upper: number, lower: number): void {
    this.reserve(10);
    const { bytes } = this;
    let { at } = this;
    // Zigzag on two 32-bit words, which keeps to integer arithmetic.
    let high = ((upper << 1) | (lower >>> 31)) ^ (upper >> 31);
    let low = (lower << 1) ^ (upper >> 31);
    for (; (high | (low >>> 7)) !== 0; high >>>= 7) {
      bytes[at++] = low | 0x80;
      low = (low >>> 7) | (high << 25);
    }
    bytes[at++] = low;
    this.at = at;
  }

  bigLong(value: bigint): void {
    let rest = (value << 1n) ^ (value >> 63n);
    for (; rest > 0x7fn; rest >>= 7n) this.byte(Number(rest & 0x7fn) | 0x80);
    this.byte(Number(rest));
  }

  float(value: number): void {
    this.reserve(4);
    this.at = this.bytes.writeFloatLE(value, this.at);
  }

  double(value: number): void {
    this.reserve(8);
    this.view.setFloat64(this.at, value, true);
    this.at += 8;
  }

  string(text: string): void {
    const start = this.at;
    this.long(text.length);
    if (this.shortAscii(text)) return;
    this.at = start;
    this.long(Buffer.byteLength(text));
    this.utf8(text);
  }

  sized(source: Uint8Array): void {
    this.long(source.length);
    this.copy(source);
  }

  /** With no length before it. */
  utf8(text: string): void {
    if (this.shortAscii(text)) return;
    this.reserve(text.length * 3);
    this.at += this.bytes.write(text, this.at);
  }

  jsonString(text: string): void {
    const isPlain = /^[\w .:-]*$/.test(text);
    if (isPlain) this.byte(QUOTE);
    this.utf8(isPlain ? text : JSON.stringify(text));
    if (isPlain) this.byte(QUOTE);
  }

  copy(source: Uint8Array): void {
    this.reserve(source.length);
    this.bytes.set(source, this.at);
    this.at += source.length;
  }

  copyPart(source: DataView, from: number, to: number): void {
    if (to - from > SHORT_COPY_BYTES) {
      this.copy(new Uint8Array(source.buffer, source.byteOffset + from, to - from));
      return;
    }
    this.reserve(to - from);
    const { view } = this;
    const shift = this.at - from;
    this.at += to - from;
    if (to - from < 4) {
      for (let next = from; next < to; next++) view.setUint8(next + shift, source.getUint8(next));
      return;
    }
    // The last word may overlap the one before it.
    const last = to - 4;
    for (let next = from; next < last; next += 4)
      view.setInt32(next + shift, source.getInt32(next, true), true);
    view.setInt32(last + shift, source.getInt32(last, true), true);
  }

  private shortAscii(text: string): boolean {
    const { length } = text;
    if (length > SHORT_TEXT_CHARS) return false;
    this.reserve(length);
    const { bytes, at } = this;
    for (let i = 0; i < length; i++) {
      const code = text.charCodeAt(i);
      if (code > 0x7f) return false;
      bytes[at + i] = code;
    }
    this.at += length;
    return true;
  }
}
