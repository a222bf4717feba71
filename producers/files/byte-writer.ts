/** Below these, a loop beats the fixed cost of a native call. */
const SHORT_TEXT_CHARS = 48;
const SHORT_COPY_BYTES = 48;
const QUOTE = 0x22;

/** Cheaper to make than a Buffer. */
export function view(bytes: Uint8Array, from: number, to: number): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset + from, to - from);
}

export function isInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

/** Avro's primitive encodings, into a buffer that grows and is reused. Move `at` back to undo. */
export class ByteWriter {
  bytes = Buffer.allocUnsafe(1024);
  at = 0;

  reserve(length: number): void {
    if (this.at + length <= this.bytes.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.at + length, this.bytes.length * 2));
    this.bytes.copy(larger, 0, 0, this.at);
    this.bytes = larger;
  }

  byte(value: number): void {
    this.reserve(1);
    this.bytes[this.at++] = value;
  }

  /** A whole number within 64 bits. */
  long(value: number): void {
    if (Math.abs(value) >= 2 ** 52) {
      this.bigLong(BigInt(value));
      return;
    }
    this.reserve(8);
    const { bytes } = this;
    let rest = value < 0 ? -2 * value - 1 : 2 * value;
    for (; rest >= 2 ** 30; rest = Math.floor(rest / 128)) bytes[this.at++] = rest | 0x80;
    for (rest |= 0; rest > 0x7f; rest >>= 7) bytes[this.at++] = rest | 0x80;
    bytes[this.at++] = rest;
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
    this.at = this.bytes.writeDoubleLE(value, this.at);
  }

  string(text: string): void {
    const start = this.at;
    this.long(text.length);
    if (this.shortAscii(text)) return;
    this.at = start;
    this.long(Buffer.byteLength(text));
    this.utf8(text);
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

  copy(source: Uint8Array, from = 0, to = source.length): void {
    this.reserve(to - from);
    const { bytes, at } = this;
    if (to - from > SHORT_COPY_BYTES) bytes.set(view(source, from, to), at);
    else for (let i = 0; i < to - from; i++) bytes[at + i] = source[from + i];
    this.at += to - from;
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
