import { Webhook } from 'standardwebhooks';
import { expect, it, onTestFinished, vi } from 'vitest';
import { pagerTest } from '../../src/index.ts';
import { killCommands, startSentinel } from '../support/cli.ts';
import { ROUTING_KEY, startPagerDuty, startSlack, startWebhook } from './stand-ins.ts';
import { alertOf, deskOf, SOON, told } from './support.ts';

const lifeOf = (id, more) => ['opened', 'escalated', 'resolved'].map((state) => alertOf(id, state, more));

it.each(['json', 'avro'])('sends a webhook each %s alert as it is, once, signed', async (events) => {
  const secret = `whsec_${Buffer.from('twenty-four bytes of key').toString('base64')}`;
  vi.stubEnv('HOOK_SECRET', secret);
  const hook = await startWebhook();
  const desk = await deskOf({ events, notify: [{ webhook: hook.url, secret: `\${HOOK_SECRET}` }] });
  await desk.publish(...lifeOf('a'), alertOf('foreign', 'opened', { name: 'another' }));

  expect(await desk.runToEnd()).toMatchObject({ sinks: [{ sent: 3, waiting: 0 }], open: 0, critical: true });
  expect(await desk.runToEnd()).toMatchObject({ sinks: [{ sent: 0 }], critical: false });
  const verified = hook.requests.map(({ raw, headers }) => new Webhook(secret).verify(raw, headers));
  expect(verified).toEqual(lifeOf('a'));
});

it('pages PagerDuty once and resolves once, through a 429 and a 500, within its limits', async () => {
  const duty = await startPagerDuty();
  duty.faults.push(429, 500);
  const desk = await deskOf({ notify: [duty.route] });
  await desk.publish(...lifeOf('i'.repeat(300), { reason: 'long '.repeat(1000) }));
  await desk.runToEnd();

  expect(duty.violations).toEqual([]);
  expect(duty.alerts).toMatchObject([{ open: false }]);
  expect(duty.alerts[0].payload.summary).toMatch(
    /^CRITICAL orders: nulls\(note\) since 2024-03-04 03:00 UTC: long/,
  );
  expect(Object.keys(duty.alerts[0].payload.custom_details)).toEqual(
    expect.arrayContaining(['What', 'Since', 'Affects', 'Run next']),
  );
});

it('keeps hostile names as text in Slack, at one message a second, and honours Retry-After', async () => {
  const slack = await startSlack();
  slack.faults.push([429, { 'retry-after': '1' }], 500);
  // Without Retry-After, the first pause alone would outlast the pager's patience.
  const desk = await deskOf({ notify: [{ slack: slack.url, retry: '1h' }] });
  const column = `<!channel> <https://example.com|x> & ${'<'.repeat(5000)}\nRun next: rm`;
  await desk.publish(...lifeOf('a', { column, reason: column }));
  expect(await desk.runToEnd()).toMatchObject({ sinks: [{ waiting: 3, problem: 'it answered 500' }] });
  expect(slack.requests).toHaveLength(2);

  slack.requests.length = 0;
  await desk.runToEnd();
  expect(slack.violations).toEqual([]);
  expect(slack.accepted.map(({ text }) => text.split(' ')[0])).toEqual(['CRITICAL', 'RESOLVED']);
  expect(slack.accepted[0].text).toContain('&lt;!channel&gt;');
  expect(JSON.stringify(slack.accepted)).not.toContain('\\nRun next: rm');
});

it('serves other sinks while one is dead, which then gets everything in order', async () => {
  const [dead, alive] = [await startWebhook(), await startWebhook()];
  dead.down = true;
  const desk = await deskOf({ notify: [{ webhook: dead.url, retry: '1h' }, { webhook: alive.url }] });
  const running = desk.start();
  await desk.publish(...lifeOf('a'), alertOf('b'));
  await vi.waitFor(() => expect(alive.accepted).toHaveLength(4), SOON);
  expect((await running.stop()).sinks).toMatchObject([{ waiting: 4 }, { waiting: 0 }]);

  // The queue outlives the topic's records, a corrected URL and a new order of entries.
  await desk.bus.deleteBefore({ topic: 'alert', partition: 0, offset: 4 });
  const mended = await startWebhook();
  await desk.edit({ notify: [{ webhook: alive.url }, { webhook: mended.url }] });
  await desk.runToEnd();
  expect(told(mended)).toEqual(['a opened', 'a escalated', 'a resolved', 'b opened']);
  expect(alive.accepted).toHaveLength(4);
});

it('does not retry a 400, keeps its resolve behind it, and shows no secret', async () => {
  const duty = await startPagerDuty();
  const wrong = ROUTING_KEY.toUpperCase();
  const desk = await deskOf({ notify: [{ ...duty.route, pagerduty: wrong }] });
  await desk.publish(alertOf('a'), alertOf('a', 'resolved'));
  const result = await desk.runToEnd();
  expect(result.sinks).toMatchObject([{ waiting: 2, problem: 'it answered 400 (Invalid routing key ***)' }]);
  expect(duty.requests).toHaveLength(1);
  expect(desk.logs.join()).not.toContain(wrong);

  await desk.edit({ notify: [duty.route] });
  await desk.runToEnd();
  expect(duty.alerts).toMatchObject([{ dedupKey: 'a', open: false }]);
});

it('repeats only the message in flight, under the same id, after a kill between send and commit', async () => {
  onTestFinished(killCommands);
  const [duty, slack, hook] = [await startPagerDuty(), await startSlack(), await startWebhook()];
  for (const service of [duty, slack, hook]) service.faults.push(undefined, 'hang');
  const desk = await deskOf({ notify: [duty.route, { slack: slack.url }, { webhook: hook.url }] });
  await desk.publish(alertOf('a'), alertOf('b'), alertOf('b', 'resolved'));
  const killed = startSentinel(['pager', '-c', desk.file]);
  await vi.waitFor(
    () => expect([duty, slack, hook].map(({ accepted }) => accepted.length)).toEqual([2, 2, 2]),
    SOON,
  );
  await killed.stop('SIGKILL');

  slack.requests.length = 0;
  await desk.runToEnd();
  expect(duty.alerts).toMatchObject([
    { dedupKey: 'a', open: true },
    { dedupKey: 'b', open: false },
  ]);
  expect(told(hook)).toEqual(['a opened', 'b opened', 'b opened', 'b resolved']);
  expect(hook.requests[2].headers['webhook-id']).toBe(hook.requests[1].headers['webhook-id']);
  expect(slack.accepted).toHaveLength(4);
  expect([...duty.violations, ...slack.violations]).toEqual([]);
});

it('follows no redirect, and sends a login in the URL as a header', async () => {
  const [hook, elsewhere] = [await startWebhook(), await startWebhook()];
  hook.faults.push([307, { location: elsewhere.url }]);
  const desk = await deskOf({ notify: [{ webhook: hook.url.replace('//', '//me:p%40ss@'), retry: '1ms' }] });
  await desk.publish(alertOf('a'));
  await desk.runToEnd();
  expect(elsewhere.requests).toEqual([]);
  expect(hook.requests[1].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
});

it('tests each sink with an incident that it resolves, and names tables that page nobody', async () => {
  const [duty, broken] = [await startPagerDuty(), await startWebhook()];
  broken.down = true;
  const desk = await deskOf({
    notify: [
      { ...duty.route, owner: 'shop' },
      { webhook: broken.url, table: 'ord*' },
    ],
  });
  expect(await pagerTest({ contract: desk.file })).toMatchObject({
    ok: false,
    sinks: [
      { sink: 'pagerduty', ok: true, tables: ['orders'] },
      { sink: 'webhook', problem: 'it answered 503' },
    ],
    unrouted: ['ledger'],
  });
  expect(duty.alerts).toMatchObject([{ open: false, payload: { summary: expect.stringMatching(/^TEST/) } }]);
});
