import { randomUUID } from 'node:crypto';
import { cpSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { stringify } from 'yaml';
import { ROOT } from '../../scripts/tools.mjs';
import { folder } from '../codecs/files/support.ts';
import { startRegistry } from '../runtime/schemas/registry-stand-in.ts';
import { startWebhook } from '../sinks/stand-ins.ts';
import { COMMAND, Command, killCommands, startSentinel } from '../support/cli.ts';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { readYaml, services } from './compose.ts';

const brokers = kafkaBrokers();

/** The containers' working folder and PATH, with names that no other test on the broker uses. */
function layOut() {
  const home = folder();
  cpSync(join(ROOT, services.checker.working_dir.replace('/app', '')), home, { recursive: true });
  const contract = readYaml('examples/flights/sentinel.compose.yaml');
  contract.name = `compose-${randomUUID()}`;
  for (const [name, table] of Object.entries(contract.tables)) table.topic = `${contract.name}.${name}`;
  const own = ['verdicts', 'alert', 'quarantine', 'notices'].map((key) => [key, `${contract.name}.${key}`]);
  writeFileSync(
    join(home, 'sentinel.compose.yaml'),
    stringify({ ...contract, topics: Object.fromEntries(own) }),
  );
  const quoted = COMMAND.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
  writeFileSync(join(home, 'sentinel'), `#!/bin/sh\nexec ${quoted} "$@"\n`, { mode: 0o755 });
  return home;
}

it.skipIf(!brokers)("runs the producer's, the checker's and the pager's commands", async () => {
  onTestFinished(killCommands);
  const home = layOut();
  const env = {
    HOME: home,
    PATH: `${home}${delimiter}${process.env.PATH}`,
    KAFKA_BROKERS: brokers.join(','),
    SCHEMA_REGISTRY_URL: (await startRegistry()).url,
    ALERTMANAGER_URL: (await startWebhook()).url,
  };
  const options = { cwd: home, env };
  const produce = () =>
    new Command([...services.producer.entrypoint, ...services.producer.command], options).ended;
  /** On a free loopback port, in place of the container's own. */
  const start = async ({ command, healthcheck }) => {
    const running = startSentinel(command.with(-1, '0'), options);
    const { url } = await vi.waitUntil(() => running.logs().find((entry) => entry.url), { timeout: 60_000 });
    const probe = healthcheck.test.slice(1).map((word) => word.replace(/http:[^']*\d/, url));
    await vi.waitFor(async () => expect((await new Command(probe).ended).status).toBe(0), {
      timeout: 60_000,
      interval: 1000,
    });
    return running;
  };

  expect(await produce()).toMatchObject({ status: 0, stdout: expect.stringContaining('18,216') });
  expect(await produce()).toMatchObject({ status: 0, stdout: '' });
  const checker = await start(services.checker);
  await vi.waitFor(() => expect(checker.stdout).toMatch(/2013-02-08.*dep_time/), { timeout: 60_000 });
  await (await start(services.pager)).stop();
  expect((await checker.stop()).status).toBe(1);
});
