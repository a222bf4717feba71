import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** The part of Confluent's REST API that clients use, on loopback, under the path /api. */
export async function startRegistry({ tls = undefined } = {}) {
  const entries = [];
  const versionsOf = (subject) => entries.filter((entry) => entry.subject === subject);
  const registry = {
    url: '',
    entries,
    requests: [],
    /** A status to answer everything with, or 'silence'. */
    failWith: undefined,
    /** A path that `failWith` leaves alone. */
    spares: undefined,
    /** The Authorization header to insist on. */
    authorization: undefined,
    lists: true,
    hasGuids: true,
    add(subject, schema, extra = {}) {
      const text = typeof schema === 'string' ? schema : JSON.stringify(schema);
      const version = versionsOf(subject).length + 1;
      const known = versionsOf(subject).find((entry) => entry.schema === text);
      const id = entries.length + 1;
      return known?.id ?? entries.push({ id, guid: randomUUID(), subject, version, schema: text, ...extra });
    },
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
  const found = (entry, code) => (entry ? [200, entry] : [404, { error_code: code, message: 'Not found' }]);
  const answer = async (request) => {
    if (registry.failWith && request.url !== registry.spares)
      return [registry.failWith, { error_code: registry.failWith, message: 'Refused' }];
    const { authorization = '' } = request.headers;
    if (registry.authorization && authorization !== registry.authorization) {
      // A careless server repeats what it was sent.
      const plain = Buffer.from(authorization.slice('Basic '.length), 'base64');
      return [401, { error_code: 401, message: `Refused ${authorization} ${plain}` }];
    }
    const { pathname, searchParams } = new URL(request.url, registry.url);
    const [, root, kind, name, third, version] = pathname.split('/').map(decodeURIComponent);
    if (root !== 'api' || (!name && !registry.lists)) return found(undefined, 404);
    if (kind === 'subjects') {
      if (!name) return [200, [...new Set(entries.map(({ subject }) => subject))]];
      if (request.method === 'POST') {
        const { schema, references } = await json(request);
        return [200, entries[registry.add(name, schema, { references }) - 1]];
      }
      const visible = versionsOf(name).filter(
        ({ deleted }) => !deleted || searchParams.get('deleted') === 'true',
      );
      if (visible.length === 0) return found(undefined, 40401);
      if (!version) return [200, visible.map((entry) => entry.version)];
      return found(
        visible.find((entry) => entry.version === Number(version)),
        40402,
      );
    }
    if (kind !== 'schemas') return found(undefined, 404);
    if (name === 'ids') return found(entries[third - 1], 40403);
    if (name === 'guids')
      return registry.hasGuids
        ? found(
            entries.find(({ guid }) => guid === third),
            40403,
          )
        : found(undefined, 404);
    // Pages are shorter than asked for, as a server may make them.
    return [200, entries.slice(Number(searchParams.get('offset'))).slice(0, 2)];
  };
  const respond = async (request, response) => {
    registry.requests.push(request.url);
    if (registry.failWith === 'silence') return;
    const [status, body] = await answer(request);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  };
  const server = tls ? createTlsServer(tls, respond) : createServer(respond);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  registry.url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}/api`;
  onTestFinished(registry.stop);
  return registry;
}
