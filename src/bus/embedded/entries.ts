/**
 * A journal entry on disk: the byte 0x1e, a CRC-32C in hex, a space, JSON, and a newline. JSON holds
 * neither marker, so an entry that was cut short is passed over and the next one is still found.
 */
import { crc32c } from '@node-rs/crc32';
import { damaged } from './disk.ts';
import type { Change } from './state.ts';

export interface Entry {
  /** Of the entries with one number, only the first in the file counts. */
  readonly number: number;
  /** The connection that wrote it. */
  readonly by: string;
  readonly changes: readonly Change[];
  /** Ends this file: the journal goes on in the one named by this entry's number. */
  readonly last?: true;
}

const START = 0x1e;
const END = 0x0a;
const JSON_AT = 10;

export function encodeEntry(entry: Entry): Buffer {
  const json = JSON.stringify(entry);
  return Buffer.from(`\x1e${crc32c(json).toString(16).padStart(8, '0')} ${json}\n`);
}

/** The first whole entry at or after `from`, and where it ends. */
export function nextEntry(bytes: Buffer, from: number, path: string): [Entry, number] | undefined {
  for (let end = bytes.indexOf(END, from); end >= 0; end = bytes.indexOf(END, end + 1)) {
    const start = bytes.lastIndexOf(START, end);
    if (start < from) continue;
    from = end;
    const checksum = bytes.toString('latin1', start + 1, start + JSON_AT);
    if (!/^[0-9a-f]{8} $/.test(checksum)) continue;
    const json = bytes.subarray(start + JSON_AT, end);
    if (crc32c(json) === Number.parseInt(checksum, 16)) return [JSON.parse(json.toString()), end + 1];
    // Zeros are blocks that a power cut kept from the disk.
    if (!json.includes(0)) throw damaged(path, 'an entry fails its checksum');
  }
  return undefined;
}
