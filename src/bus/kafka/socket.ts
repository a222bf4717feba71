import { connect, isIP, type Socket } from 'node:net';
import { checkServerIdentity, connect as connectTls } from 'node:tls';
import type { Allocate } from '../port.ts';
import { SPEAKS_TLS } from './connection-faults.ts';
import type { Tls } from './security.ts';

export const NOT_KAFKA = "its answer is not in Kafka's protocol";

const SIZE_BYTES = 4;
/** Every answer begins with a correlation id. */
const MIN_ANSWER_BYTES = 4;
/** Above any fetch. Text from a server of another kind reads as a size of 512 MiB or more. */
const MAX_ANSWER_BYTES = 2 ** 29;
/** A TLS listener answers plain text with a record that starts so. */
const TLS_ALERT = 0x1503;
const KEEP_ALIVE_MS = 60_000;

/**
 * Has the kernel read each answer straight into a buffer of its size, which record batches are then views of.
 * A stream would allocate it twice, in chunks and joined, and collecting those costs more than the checksums.
 * A frame includes its size.
 */
export function openSocket(
  { host, port, tls }: { host: string; port: number; tls: Tls | undefined },
  allocate: Allocate,
  onFrame: (frame: Buffer) => void,
): Socket {
  const prefix = Buffer.alloc(SIZE_BYTES);
  let frame: Buffer = prefix;
  let filled = 0;
  let answered = false;

  const callback = (length: number) => {
    filled += length;
    if (filled < frame.length) return true;
    if (frame !== prefix) {
      answered = true;
      onFrame(frame);
      frame = prefix;
      filled = 0;
      return true;
    }
    const size = prefix.readInt32BE();
    const alerted = !answered && prefix.readUInt16BE() === TLS_ALERT;
    if (alerted || size < MIN_ANSWER_BYTES || size > MAX_ANSWER_BYTES) {
      socket.destroy(new Error(alerted ? SPEAKS_TLS : NOT_KAFKA));
      return false;
    }
    frame = allocate(SIZE_BYTES + size);
    prefix.copy(frame);
    return true;
  };
  const target = { host, port, onread: { buffer: () => frame.subarray(filled), callback } };
  const name = tls?.serverName ?? host;
  const socket: Socket = tls
    ? connectTls({
        ...target,
        secureContext: tls.context(),
        rejectUnauthorized: tls.verify,
        // Proxies route by this name, which may not be an address.
        servername: isIP(name) ? undefined : name,
        checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate),
      })
    : connect(target);
  return socket.setNoDelay().setKeepAlive(true, KEEP_ALIVE_MS);
}
