import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

type Answer = (request: { authorization: string; form: URLSearchParams }) => [status: number, body: unknown];

/** An OAuth token endpoint on loopback, for the length of one test. Returns its URL. */
export async function tokenEndpoint(answer: Answer): Promise<string> {
  const server = createServer(async (request, response) => {
    const form = new URLSearchParams(await text(request));
    const [status, body] = answer({ authorization: request.headers.authorization ?? '', form });
    response.writeHead(status, { connection: 'close' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/token`;
}
