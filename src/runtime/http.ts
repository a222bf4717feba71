/** The one way in which a command opens an HTTP port. */
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Logger } from 'pino';
import { SentinelError } from '../core/errors.ts';

export interface Address {
  readonly host: string;
  /** 0 takes any free one. */
  readonly port: number;
}

export type Handler = (request: IncomingMessage, response: ServerResponse) => void | Promise<void>;

export interface Listener {
  /** With the port that was taken, and no final slash. */
  readonly url: string;
  close(): Promise<void>;
}

const LISTEN_FAULTS: Record<string, string | undefined> = {
  EADDRINUSE: 'the port is in use. Stop what holds it, or choose another',
  EACCES: 'this user may not open that port. Choose one above 1023',
  EADDRNOTAVAIL: 'this machine has no such address. Use 127.0.0.1, or 0.0.0.0 for all of them',
};

/** Reads "9464", "0.0.0.0:9464" or "[::1]:9464". A bare port is on loopback. */
export function parseAddress(text: string | number): Address {
  const [, bracketed, host, port] =
    /^(?:(?:\[([\da-f:.]+)\]|([\w.-]+)):)?(\d{1,5})$/i.exec(String(text)) ?? [];
  if (Number(port) <= 65535) return { host: bracketed ?? host ?? '127.0.0.1', port: Number(port) };
  throw new SentinelError('usage', `Cannot listen on "${text}". Write PORT or HOST:PORT, such as 9464.`);
}

/** A handler that throws is logged, and its request gets a 500. */
export async function listen({ host, port }: Address, handler: Handler, log: Logger): Promise<Listener> {
  const server = createServer(async (request, response) => {
    try {
      await handler(request, response);
    } catch (error) {
      log.error({ err: error }, 'could not answer a request');
      if (response.headersSent) response.destroy();
      else reply(response, 500, 'Something went wrong. The log has the cause.\n');
    }
  });
  const name = host.includes(':') ? `[${host}]` : host;
  await once(server.listen(port, host), 'listening').catch((cause: NodeJS.ErrnoException) => {
    const problem = LISTEN_FAULTS[cause.code ?? ''] ?? cause.message;
    throw new SentinelError('usage', `Cannot listen on ${name}:${port}: ${problem}.`, { cause });
  });
  return {
    url: `http://${name}:${(server.address() as AddressInfo).port}`,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

export function reply(
  response: ServerResponse,
  status: number,
  body: string,
  contentType = 'text/plain; charset=utf-8',
): void {
  const headers = { 'content-type': contentType, 'cache-control': 'no-store' };
  response.writeHead(status, { ...headers, 'x-content-type-options': 'nosniff' }).end(body);
}
