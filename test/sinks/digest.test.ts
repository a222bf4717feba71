import { expect, it, vi } from 'vitest';
import { BatchBuilder } from '../../src/codecs/batch-builder.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS, Zone } from '../../src/core/time/zone.ts';
import { digest, run } from '../../src/index.ts';
import { EventReader } from '../../src/runtime/event-reader.ts';
import { stateTopics } from '../../src/runtime/state/topics.ts';
import { digestDay } from '../../src/sinks/digest.ts';
import { feed, settingsOf } from './feed.ts';
import { startSlack, startWebhook } from './stand-ins.ts';
import { alertOf, deskOf, SOON, told } from './support.ts';

it('lists warnings, open quarantines and unknown checks, and is sent once a day across restarts', async () => {
  const [slack, hook, pages] = [await startSlack(), await startWebhook(), await startWebhook()];
  const notify = [
    { slack: slack.url, severity: 'S1' },
    { webhook: hook.url, severity: 'S1' },
    { webhook: pages.url },
  ];
  const desk = await deskOf({ ...settingsOf(), timezone: 'Asia/Kolkata', pager: {}, notify });
  await feed(desk, 0, 12);
  await run({ contract: desk.file, untilEnd: true });

  const printed = await digest({ contract: desk.file });
  expect(printed.warnings).toMatchObject([{ check: 'nulls', windows: 1, last: '2024-03-04T05:00:00.000Z' }]);
  expect(printed.quarantines).toMatchObject([{ table: 'orders', incidents: [{ check: 'nulls' }] }]);
  expect(printed.unknown).toContainEqual(expect.objectContaining({ check: 'drift', windows: 12 }));

  // 09:05 in Kolkata is 03:35 UTC. The first digest is that of the coming day, so the verdicts lie in its span.
  const offsetMs = 3 * HOUR_MS + 35 * MINUTE_MS;
  const dueMs = Math.ceil((Date.now() - offsetMs) / DAY_MS) * DAY_MS + offsetMs;
  const sent = [];
  for (const afterMs of [-1, 0, HOUR_MS, DAY_MS - 1, DAY_MS]) {
    slack.requests.length = 0;
    desk.clock.nowMs = dueMs + afterMs;
    await desk.runToEnd();
    sent.push(hook.accepted.length);
  }
  expect(sent).toEqual([0, 1, 1, 1, 2]);
  expect(hook.accepted.map(({ warnings }) => warnings)).toEqual([printed.warnings, []]);
  expect(hook.accepted[1].quarantines).toEqual(printed.quarantines);
  expect(slack.violations).toEqual([]);
  expect(slack.accepted[0].text).toMatch(/^Digest for sentinel: 1 open quarantine, 1 warning/);
  expect(pages.accepted).toMatchObject([{ type: 'alert', check: 'nulls', state: 'opened', backfill: true }]);
});

it('comes once on the days when the clocks change', () => {
  const zone = Zone.named('America/New_York');
  for (const [first, timeOfDayMs] of [
    ['2024-03-09T12:00Z', 2.5 * HOUR_MS],
    ['2024-11-02T12:00Z', 1.5 * HOUR_MS],
  ]) {
    const days = Array.from({ length: 96 }, (_, at) =>
      digestDay(zone, timeOfDayMs, Date.parse(first) + at * 15 * MINUTE_MS),
    );
    expect(days.filter(({ day }, at) => at > 0 && day !== days[at - 1].day)).toHaveLength(1);
  }
});

it('finds the start of its span without reading the whole topic', async () => {
  const desk = await deskOf({});
  const many = (label) => Array.from({ length: 100 }, (_, at) => alertOf(`${label}${at}`));
  for (let batch = 0; batch < 40; batch++) await desk.publish(...many('old'));
  const sinceMs = Date.now() + 1;
  await expect.poll(() => Date.now()).toBeGreaterThan(sinceMs);
  await desk.publish(...many('new'));

  const reader = new EventReader(desk.context(), ['alert'], { sinceMs });
  expect((await reader.poll(0)).map(({ event }) => event)).toEqual(many('new'));
});

it('holds up no page when it cannot be made', async () => {
  const hook = await startWebhook();
  const notify = [{ webhook: hook.url, severity: ['S1', 'S2'] }];
  const desk = await deskOf({ notify, pager: { digest: '00:00' } });
  const { contract } = desk.context();
  const { state } = stateTopics(contract, contract.tables.get('orders'));
  const builder = new BatchBuilder();
  builder.add(Buffer.from('checkpoint'), Buffer.from('not ours'), Date.now());
  await desk.bus.append([{ topic: state, partition: 0, batches: builder.finish() }]);

  await desk.publish(alertOf('a'));
  await expect(desk.runToEnd()).rejects.toThrow(/Could not make the digest.*sentinel\.state\.orders/);
  expect(told(hook)).toEqual(['a opened']);

  desk.start();
  await vi.waitFor(() => expect(desk.logs.join()).toContain('Could not make the digest'), SOON);
  await desk.publish(alertOf('a', 'resolved'));
  await vi.waitFor(() => expect(told(hook)).toEqual(['a opened', 'a resolved']), SOON);
});
