import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** The part of Confluent's REST API that the client uses, on loopback, under the path /api. */
export async function startRegistry() {
  const entries = [];
  const registry = {
    url: '',
    entries,
    requests: [],
    /** A status to answer everything with. */
    failWith: undefined,
    lists: true,
    add(subject, schema, extra = {}) {
      const text = typeof schema === 'string' ? schema : JSON.stringify(schema);
      const versions = entries.filter((entry) => entry.subject === subject);
      const known = versions.find((entry) => entry.schema === text);
      return (
        known?.id ??
        entries.push({
          id: entries.length + 1,
          subject,
          version: versions.length + 1,
          schema: text,
          ...extra,
        })
      );
    },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  const found = (entry, code) => (entry ? [200, entry] : [404, { error_code: code, message: 'Not found' }]);
  const answer = async (request) => {
    if (registry.failWith) return [registry.failWith, { error_code: registry.failWith, message: 'Refused' }];
    const { pathname, searchParams } = new URL(request.url, registry.url);
    const [, root, kind, name, third, version] = pathname.split('/').map(decodeURIComponent);
    if (root !== 'api' || (!name && !registry.lists)) return found(undefined, 404);
    if (request.method === 'POST') return [200, { id: registry.add(name, (await json(request)).schema) }];
    if (kind === 'subjects')
      return found(entries.filter(({ subject }) => subject === name)[version - 1], 40401);
    if (name === 'ids') return found(entries[third - 1], 40403);
    // Pages are shorter than asked for, as a server may make them.
    return [200, entries.slice(Number(searchParams.get('offset'))).slice(0, 2)];
  };
  const server = createServer(async (request, response) => {
    registry.requests.push(request.url);
    const [status, body] = await answer(request);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  registry.url = `http://127.0.0.1:${server.address().port}/api`;
  onTestFinished(registry.stop);
  return registry;
}
