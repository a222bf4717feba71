import { dirname, join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { buildContract } from '../../src/core/contract/contract.ts';
import { matchesAny } from '../../src/core/contract/notify.ts';
import { HOUR_MS, MINUTE_MS } from '../../src/core/time/zone.ts';
import { silence, silences, unsilence } from '../../src/index.ts';
import { pagerIn, surroundingsOf } from '../../src/jobs/pager.ts';
import { writeHeartbeats } from '../../src/runtime/health/heartbeat.ts';
import { OutageCaller } from '../../src/sinks/outage.ts';
import { OutageNote } from '../../src/sinks/outage-note.ts';
import { sinksOf } from '../../src/sinks/routes.ts';
import { quietedBy } from '../../src/sinks/silences.ts';
import { startWebhook } from './stand-ins.ts';
import { alertOf, deskOf, SOON, told } from './support.ts';

async function hooked(settings) {
  const hook = await startWebhook();
  const desk = await deskOf({ notify: [{ webhook: hook.url }], ...settings });
  const beat = (table, more) =>
    writeHeartbeats(desk.bus, desk.context().contract, [
      { table, atMs: Date.now(), lag: 0, behindMs: 0, caughtUpThroughMs: null, ...more },
    ]);
  return { hook, desk, beat };
}

it('routes by owner, table and severity, and resolves where it paged', async () => {
  const [shop, grave, twice] = [await startWebhook(), await startWebhook(), await startWebhook()];
  const notify = [
    { webhook: shop.url, owner: 'shop' },
    { webhook: grave.url, severity: 'S3' },
    { webhook: twice.url, table: 'led*' },
    { webhook: twice.url, owner: ['finance'] },
  ];
  const desk = await deskOf({ notify });
  const ledger = (state, severity) => alertOf('b', state, { table: 'ledger', severity });
  await desk.publish(alertOf('a'), ledger('opened', 'S2'), ledger('escalated', 'S3'));
  await desk.runToEnd();
  await desk.edit({
    notify: notify.with(0, { webhook: shop.url, owner: 'finance', severity: 'S3' }).slice(0, 3),
  });
  await desk.publish(alertOf('a', 'resolved'), ledger('resolved', 'S2'));
  await desk.runToEnd();

  expect(told(shop)).toEqual(['a opened', 'a resolved']);
  expect(told(grave)).toEqual(['b escalated', 'b resolved']);
  expect(told(twice)).toEqual(['b opened', 'b escalated', 'b resolved']);
});

it('holds backfill until the table has caught up, then pages only what is still open', async () => {
  const { hook, desk, beat } = await hooked();
  const old = (id, state) => alertOf(id, state, { backfill: true });
  await desk.publish(old('over'), old('open'));
  // From an earlier run, which had not come as far as these alerts.
  await beat('orders', { caughtUpThroughMs: Date.parse('2024-03-04T03:00Z') });
  expect((await desk.runToEnd()).held).toMatchObject([{ hold: 'backfill' }, { hold: 'backfill' }]);
  expect(hook.requests).toEqual([]);

  await desk.publish(old('over', 'resolved'));
  await beat('orders', { caughtUpThroughMs: Date.parse('2024-03-04T03:15Z') });
  await desk.runToEnd();
  expect(told(hook)).toEqual(['open opened']);
});

it("does not replay old, ended incidents at a contract's first pager", async () => {
  const { hook, desk } = await hooked();
  await desk.publish(alertOf('over'), alertOf('open'), alertOf('over', 'resolved'));
  desk.clock.nowMs = Date.now() + 2 * HOUR_MS;
  await desk.runToEnd();
  expect(told(hook)).toEqual(['open opened']);
});

it('holds pages under a silence, lets resolves and other checks through, and pages what outlasts it', async () => {
  const { hook, desk } = await hooked();
  await desk.publish(alertOf('before'));
  await desk.runToEnd();
  const request = {
    contract: desk.file,
    table: 'orders',
    check: 'nulls',
    for: '2h',
    who: 'me',
    why: 'a deploy',
  };
  const made = await silence(request);
  await desk.publish(
    alertOf('before', 'resolved'),
    alertOf('brief'),
    alertOf('brief', 'resolved'),
    alertOf('lasting'),
    alertOf('other', 'opened', { check: 'volume' }),
  );
  expect((await desk.runToEnd()).held).toEqual([{ incident: 'lasting', table: 'orders', hold: 'silence' }]);
  expect(told(hook)).toEqual(['before opened', 'before resolved', 'other opened']);

  expect(await silences(request)).toEqual([made]);
  await unsilence({ contract: desk.file, id: made.id });
  expect(await silences(request)).toEqual([]);
  await desk.runToEnd();
  expect(told(hook).slice(3)).toEqual(['lasting opened']);
  await expect(silence({ ...request, table: 'order' })).rejects.toThrow('Did you mean "orders"?');
});

it.each([
  ['2024-03-09T22:59-05:00', undefined],
  ['2024-03-09T23:00-05:00', 'maintenance'],
  // The clocks went forward at 02:00.
  ['2024-03-10T03:59-04:00', 'maintenance'],
  ['2024-03-10T04:00-04:00', undefined],
  ['2024-03-10T23:30-04:00', undefined],
  ['2024-03-09T01:00-05:00', undefined],
])('a maintenance window from Saturday night, at %s', (time, hold) => {
  const maintenance = [{ days: 'sat', from: '23:00', to: '04:00', table: 'orders' }];
  const { paging } = buildContract({
    timezone: 'America/New_York',
    pager: { maintenance },
    tables: { orders: {} },
  });
  expect(quietedBy({ table: 'orders', check: 'nulls' }, Date.parse(time), [], paging)).toBe(hold);
  expect(quietedBy({ table: 'other', check: 'nulls' }, Date.parse(time), [], paging)).toBeUndefined();
});

it('pages once for a dead checker, also across a restart, and apart from one that is behind', async () => {
  const { hook, desk, beat } = await hooked();
  const said = () => hook.accepted.map(({ check, state, tables }) => `${check} ${state} ${tables}`);
  const start = async () => {
    const running = desk.start();
    await vi.waitFor(() => expect(desk.logs.join()).toContain('in charge'), SOON);
    desk.logs.length = 0;
    return running;
  };
  await beat('orders');
  await beat('ledger');
  const first = await start();
  desk.clock.nowMs = Date.now() + 4 * MINUTE_MS;
  await vi.waitFor(() => expect(said()).toEqual(['checker.dead opened orders,ledger']), SOON);
  await first.stop();

  await start();
  await beat('orders', { lag: 5000, behindMs: 20 * MINUTE_MS });
  await vi.waitFor(() => expect(said().slice(1)).toEqual(['checker.behind opened orders']), SOON);
  await beat('ledger');
  await beat('orders');
  await vi.waitFor(() => expect(said()).toHaveLength(4), SOON);
  expect(said().slice(2)).toEqual(['checker.dead resolved orders,ledger', 'checker.behind resolved orders']);
  expect(hook.accepted[2].incident).toBe(hook.accepted[0].incident);
});

it('lets a pager on standby take over without paging again', async () => {
  const { hook, desk } = await hooked();
  await desk.publish(alertOf('a'));
  const first = desk.start();
  await vi.waitFor(() => expect(told(hook)).toEqual(['a opened']), SOON);
  desk.start();
  await first.stop();
  await desk.publish(alertOf('a', 'resolved'));
  await vi.waitFor(() => expect(told(hook)).toEqual(['a opened', 'a resolved']), SOON);
});

it.each([
  [[{ owner: 'shop' }], 'names no service'],
  [[{ slack: 'x', webhook: 'y' }], 'Start another entry'],
  [[{ slack: 'x', table: 'ordrs' }], 'Did you mean "orders"?'],
  [[{ pagerduty: 'x', severity: 'S1' }], 'S1 is the digest'],
  [[{ webhook: 'x', secret: 'hunter2' }], `expected \${NAME}`],
  [['https://example.com/hunter2'], 'expected "key: value" settings'],
])('refuses the routes %j', (notify, message) => {
  const build = () => buildContract({ notify, tables: { orders: { owner: 'shop' } } });
  expect(build).toThrow(message);
  expect(build).not.toThrow('hunter2');
});

it('matches patterns', () => {
  const matching = (name) =>
    ['a', 'a*', '*a', 'a*a', '*b*', 'a*b*a'].filter((each) => matchesAny([each], name));
  expect(matching('a')).toEqual(['a', 'a*', '*a']);
  expect(matching('aba')).toEqual(['a*', '*a', 'a*a', '*b*', 'a*b*a']);
  expect(matching('c')).toEqual([]);
});

it('says once that the brokers are gone, and once that they are back, also after a restart', async () => {
  const { hook, desk } = await hooked();
  const around = surroundingsOf(desk.context().contract, {});
  const [sink] = sinksOf(around);
  const folder = dirname(desk.file);
  const note = new OutageNote(join(folder, 'pager', 'sentinel', `outage-${sink.fingerprint}.json`), console);
  const caller = await OutageCaller.open(sink, { ...around, sinks: [sink], onDelivery() {} }, note);
  hook.faults.push(500);
  for (const minutes of [1, 4, 5, 6]) await caller.look(0, minutes * MINUTE_MS, []);
  for (const minutes of [7, 8]) await caller.look(undefined, minutes * MINUTE_MS, []);
  expect(hook.accepted).toMatchObject([
    { check: 'brokers.down', state: 'opened', at: '1970-01-01T00:05:00.000Z' },
    { state: 'resolved', incident: hook.accepted[0].incident },
  ]);

  // The next outage outlasts this pager. Its successor ends the page, but only when a broker has answered.
  await caller.look(10 * MINUTE_MS, 20 * MINUTE_MS, []);
  const describe = vi.spyOn(desk.bus, 'describe').mockRejectedValue(new Error('down'));
  await expect(pagerIn(desk.context(), { folder })).rejects.toThrow('down');
  expect(await note.read()).toEqual(hook.accepted[2]);
  describe.mockRestore();
  desk.start({ folder });
  await vi.waitFor(async () => expect(await note.read()).toBeUndefined(), SOON);
  expect(hook.accepted.slice(3)).toMatchObject([{ state: 'resolved', incident: hook.accepted[2].incident }]);
});

it('resolves the incidents of a table that has left the contract, once no checker works on it', async () => {
  const { hook, desk, beat } = await hooked();
  await desk.publish(alertOf('a'), alertOf('b', 'opened', { table: 'newer' }));
  await desk.runToEnd();
  await desk.edit({ tables: { ledger: {} } });
  await beat('orders');
  await desk.runToEnd();
  expect(told(hook)).toEqual(['a opened', 'b opened']);

  desk.clock.nowMs = Date.now() + MINUTE_MS;
  await desk.runToEnd();
  expect((await desk.runToEnd()).open).toBe(1);
  expect(hook.accepted.slice(2)).toMatchObject([
    { incident: 'a', state: 'resolved', resolution: 'its table is no longer in the contract' },
  ]);
});

it('uses the name, secret and token of any entry of a sink, and refuses two that differ', async () => {
  const { hook, desk } = await hooked();
  vi.stubEnv('KEY', 'a-key');
  const [key, other] = [`\${KEY}`, `\${OTHER}`];
  const second = { webhook: hook.url, table: 'ledger', name: 'desk', secret: key, token: key };
  await desk.edit({ notify: [{ webhook: hook.url, table: 'orders' }, second] });
  await desk.publish(alertOf('a', 'opened', { table: 'ledger' }));
  expect((await desk.runToEnd().finally(vi.unstubAllEnvs)).sinks).toMatchObject([{ sink: 'desk', sent: 1 }]);
  expect(hook.requests[0].headers).toMatchObject({
    authorization: 'Bearer a-key',
    'webhook-signature': expect.stringMatching(/^v1,/),
  });
  await expect(desk.edit({ notify: [second, { ...second, token: other }] })).rejects.toThrow('Give it once');
});
