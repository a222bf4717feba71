/** Against Debian's Alertmanager and promtool. Without them these are skipped, except in CI. */
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { ROOT } from '../../scripts/tools.mjs';
import { run } from '../../src/index.ts';
import { folder } from '../codecs/files/support.ts';
import { Command, killCommands } from '../support/cli.ts';
import { feed, settingsOf } from './feed.ts';
import { deskOf, SOON } from './support.ts';

const isMissing = ['prometheus-alertmanager', 'promtool'].some(
  (tool) => spawnSync(tool, ['--version']).error,
);
const withTools = it.skipIf(isMissing && !process.env.CI);

async function startAlertmanager(address = '127.0.0.1:0') {
  onTestFinished(killCommands);
  const home = folder();
  writeFileSync(join(home, 'config.yml'), 'route: { receiver: nobody }\nreceivers: [{ name: nobody }]\n');
  const flags = [`--web.listen-address=${address}`, '--cluster.listen-address=', '--config.file=config.yml'];
  const command = new Command(['prometheus-alertmanager', ...flags, '--storage.path=data'], { cwd: home });
  const [bound] = await vi.waitUntil(() => /(?<="Listening on" address=)\S+/.exec(command.stderr), SOON);
  const url = `http://${bound}`;
  return { command, bound, url, firing: async () => (await fetch(`${url}/api/v2/alerts`)).json() };
}

async function scrape(url) {
  const input = await (await fetch(`${url}/metrics`)).text();
  const { status, stderr } = spawnSync('promtool', ['check', 'metrics'], { input, encoding: 'utf8' });
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  return input.replace(/,?contract="sentinel"/g, '');
}

withTools('Alertmanager shows an incident firing, again after its restart, and then resolved', async () => {
  const first = await startAlertmanager();
  const desk = await deskOf({ ...settingsOf(), notify: [{ alertmanager: first.url }] });
  await feed(desk, 0, 12);
  await run({ contract: desk.file, untilEnd: true });
  await desk.runToEnd();
  const labels = { alertname: 'SentinelIncident', table: 'orders', check: 'nulls', owner: 'shop' };
  const annotations = { description: expect.stringContaining('Run next: sentinel replay') };
  expect(await first.firing()).toMatchObject([{ labels, annotations, status: { state: 'active' } }]);

  await first.command.stop();
  const second = await startAlertmanager(first.bound);
  await desk.runToEnd();
  expect(await second.firing()).toMatchObject([{ labels }]);

  await feed(desk, 12, 15);
  await run({ contract: desk.file, untilEnd: true });
  await desk.runToEnd();
  await vi.waitFor(async () => expect(await second.firing()).toEqual([]), SOON);
});

withTools('a live checker and pager serve probes, and metrics that promtool passes', async () => {
  const manager = await startAlertmanager();
  const desk = await deskOf({ ...settingsOf(), notify: [{ alertmanager: manager.url }] });
  await feed(desk, 0, 12);
  const urls = {};
  desk.start({ listen: 0, onListening: (url) => Object.assign(urls, { pager: url }) });
  const stopping = new AbortController();
  const onListening = (url) => Object.assign(urls, { checker: url });
  const running = run({ contract: desk.file, signal: stopping.signal, listen: '127.0.0.1:0', onListening });
  onTestFinished(() => running.finally(stopping.abort()));

  // The heartbeat of a live checker releases its backfill.
  await vi.waitFor(async () => expect(await manager.firing()).toHaveLength(1), SOON);
  const checker = await scrape(urls.checker);
  for (const line of [
    'sentinel_table_status{table="orders",status="CRITICAL"} 1',
    'sentinel_check_value{table="orders",check="nulls",column="note"} 1',
    'sentinel_checker_behind_seconds{table="orders"} 0',
    'sentinel_feed_stale{table="orders"} 0',
    'sentinel_offsets_read_total{table="orders"} 240',
    'sentinel_state_bytes{table="orders"} ',
  ])
    expect(checker).toContain(line);
  expect(await scrape(urls.pager)).toContain('sentinel_pager_incidents_open{} 1');
  for (const url of Object.values(urls)) {
    const statuses = ['healthz', 'readyz', 'other'].map(
      async (path) => (await fetch(`${url}/${path}`)).status,
    );
    expect(await Promise.all(statuses)).toEqual([200, 200, 404]);
  }
  await expect(run({ contract: desk.file, listen: new URL(urls.pager).port })).rejects.toThrow(
    'port is in use',
  );
});

withTools('promtool accepts the example rules', () => {
  expect(spawnSync('promtool', ['check', 'rules', join(ROOT, 'examples/prometheus-rules.yml')]).status).toBe(
    0,
  );
});
