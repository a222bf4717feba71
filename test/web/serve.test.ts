import { once } from 'node:events';
import { request } from 'node:http';
import { describe, expect, it, vi } from 'vitest';
import { serve } from '../../src/index.ts';
import { SILENT } from '../../src/jobs/workspace.ts';
import { Outbox } from '../../src/runtime/outbox.ts';
import { Board } from '../../src/web/board.ts';
import { Watch } from '../../src/web/watch.ts';
import { msAt } from '../runtime/support/runner.ts';
import { brokenShop, marksOf, overviewAt, serving, verdictOf } from './support.ts';

const CLEAR = JSON.stringify({ table: 'orders', who: 'on call', why: 'fixed' });
const JSON_BODY = { 'content-type': 'application/json' };

/** `fetch` would not send some of these headers. */
async function statusOf(url, headers = {}, body?: string) {
  const [response] = await once(
    request(url, { method: body ? 'POST' : 'GET', headers, agent: false }).end(body),
    'response',
  );
  return response.resume().statusCode;
}

describe('serve', () => {
  it.each(['json', 'avro'])('follows %s events live, and respects revisions and names', async (events) => {
    const { stage, options } = await brokenShop({ events });
    const url = await serving(options);
    const first = await overviewAt(url);
    expect(first.tables.map(marksOf)).toEqual(['000223', '000000']);
    expect(first.tables[0]).toMatchObject({
      status: 'QUARANTINED',
      trusted: { startMs: msAt(2) },
      gate: { passed: 60, held: 60 },
    });

    const outbox = await Outbox.open(stage.context());
    outbox.publish(verdictOf(3, { revision: 1, status: 'WARN' }));
    outbox.publish(verdictOf(3, { status: 'CRITICAL' }));
    outbox.publish(verdictOf(7, { name: 'another' }));
    outbox.publish(verdictOf(6, { status: 'CRITICAL' }));
    await stage.bus.append(outbox.take().writes);
    await expect
      .poll(async () => marksOf((await overviewAt(url)).tables[0]), { timeout: 20_000 })
      .toBe('0001232');
  });

  it('shows an open incident whose alert has expired, and a status whose verdict is too old', async () => {
    const { stage, options } = await brokenShop();
    const [{ partitions }] = await stage.bus.describe(['alert']);
    await stage.bus.deleteBefore({ topic: 'alert', partition: 0, offset: partitions[0].end });
    const { incidents, tables } = await overviewAt(await serving({ ...options, since: '0' }));
    expect(tables[1]).toMatchObject({ status: 'OK', pages: [] });
    expect(incidents).toMatchObject([{ table: 'orders', alerts: [{ check: 'nulls', column: 'note' }] }]);
  });

  it('reads the newest verdicts of a long history first, and ends with each window once', async () => {
    const { stage } = await brokenShop();
    const context = stage.context();
    const outbox = await Outbox.open(context);
    for (let hour = 6; hour < 1000; hour++) outbox.publish(verdictOf(hour));
    await stage.bus.append(outbox.take().writes);
    const board = new Board(context.contract, 2 ** 24);
    const added = vi.spyOn(board.archive, 'add');
    const stop = new AbortController();
    await new Watch(context, board, { log: SILENT, expectsChecker: false }).follow(stop.signal, () =>
      stop.abort(),
    );
    const ids = added.mock.calls.map(([{ id }]) => id);
    expect(ids.indexOf('v999')).toBeLessThan(ids.indexOf('v6'));
    expect(marksOf(board.overview().tables[0])).toBe('000223'.padEnd(1000, '0'));
  });

  it('refuses other sites, other host names and bad requests, and changes nothing for them', async () => {
    const { stage, options } = await brokenShop();
    const url = await serving(options);
    expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
    const post = (headers, body = CLEAR) =>
      statusOf(`${url}/api/release`, { ...JSON_BODY, ...headers }, body);
    expect({
      otherName: await statusOf(`${url}/api/overview`, { host: 'localhost.example' }),
      tunnel: await statusOf(`${url}/api/overview`, { host: 'localhost:9999' }),
      rebound: await post({ host: 'other.example', origin: 'http://other.example' }),
      otherOrigin: await post({ origin: 'http://other.example' }),
      otherPort: await post({ 'sec-fetch-site': 'same-site' }),
      form: await post({ 'content-type': 'text/plain' }),
      link: await statusOf(`${url}/api/release`),
      noJson: await post({}, '{'),
      noReason: await post({}, JSON.stringify({ table: 'orders', who: 'a', why: ' ' })),
      tooLong: await post({ 'content-length': 2 ** 21 }),
    }).toEqual({
      otherName: 403,
      tunnel: 200,
      rebound: 403,
      otherOrigin: 403,
      otherPort: 403,
      form: 415,
      link: 405,
      noJson: 400,
      noReason: 400,
      tooLong: 413,
    });
    expect((await stage.status('orders')).incidents).toHaveLength(1);
    expect(await post({ origin: url })).toBe(200);
    expect((await stage.status('orders')).incidents).toEqual([]);
  });

  it('needs a token off loopback, and then asks for it everywhere but the probes', async () => {
    const { options } = await brokenShop();
    await expect(serve({ ...options, listen: '0.0.0.0:0', token: '' })).rejects.toThrow(
      /needs a token.*SENTINEL_TOKEN/,
    );
    const url = await serving({ ...options, token: 'right', readOnly: true });
    const paths = ['/', '/api/overview', '/api/page', '/metrics', '/healthz', '/readyz'];
    const statuses = (token) =>
      Promise.all(
        paths.map((path) =>
          statusOf(url + path, { authorization: `Bearer ${token}`, host: 'proxy.example' }),
        ),
      );
    expect(await statuses('wrong')).toEqual([401, 401, 401, 401, 200, 200]);
    expect(await statuses('right')).toEqual([200, 200, 404, 200, 200, 200]);
    expect(await statusOf(`${url}/api/release`, JSON_BODY, CLEAR)).toBe(401);
    expect(await statusOf(`${url}/api/release`, { ...JSON_BODY, authorization: 'Bearer right' }, CLEAR)).toBe(
      403,
    );
  });
});
