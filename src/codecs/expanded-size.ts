/** How far compressed data can expand, found without expanding it. */
const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_BLOCK_BYTES = 128 * 1024;

/** A Snappy block begins with its decompressed length, as a varint. */
export function snappyLength(block: Buffer): number {
  let length = 0;
  for (let at = 0; ; at++) {
    const byte = block.readUInt8(at);
    length += (byte & 0x7f) * 128 ** at;
    if (byte < 0x80) return length;
    if (at === 4) throw new RangeError('The length has more than 32 bits');
  }
}

/** The most that the frames' blocks can hold (RFC 8878, section 3.1.1). */
export function zstdCapacity(bytes: Buffer): number {
  let capacity = 0;
  for (let at = 0; at < bytes.length; ) {
    if (bytes.readUInt32LE(at) !== ZSTD_MAGIC) throw new RangeError('There is no frame here');
    const flags = bytes.readUInt8(at + 4);
    const singleSegment = (flags >> 5) & 1;
    at += 5 + (1 - singleSegment) + [0, 1, 2, 4][flags & 3] + [singleSegment, 2, 4, 8][flags >> 6];
    for (let last = 0; !last; ) {
      const header = bytes.readUIntLE(at, 3);
      const type = ['raw', 'repeat', 'compressed'][(header >> 1) & 3];
      const size = header >> 3;
      capacity += type === 'compressed' ? ZSTD_BLOCK_BYTES : size;
      at += 3 + (type === 'repeat' ? 1 : size);
      last = header & 1;
    }
    if (flags & 0x04) at += 4; // checksum
  }
  return capacity;
}
