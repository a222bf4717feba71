/**
 * Writes the log that format.test.ts resumes: node --import tsx test/runtime/state/make-fixture.ts
 * Run it once for each new format. A fixture is never written again, since users have state just like it.
 */
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { openEmbeddedLog } from '../../../src/bus/embedded/index.ts';
import { requestRelease } from '../../../src/jobs/release.ts';
import { STATE_FORMAT } from '../../../src/runtime/state/blob.ts';
import { isoAt, rowsOf, Stage } from '../support/runner.ts';
import { FIXTURE_CONTRACT, fixtureFolder } from './fixture.ts';

const folder = fixtureFolder(STATE_FORMAT);
if (existsSync(folder)) throw new Error(`${folder} exists. Raise STATE_FORMAT to write another.`);
const bus = await openEmbeddedLog(folder);
await bus.ensureTopics(Object.keys(FIXTURE_CONTRACT.tables).map((name) => ({ name, partitions: 1 })));
const stage = new Stage(bus, FIXTURE_CONTRACT);
const broken = () => ({ note: null });

await stage.send('lookup', rowsOf(0, 1));
await stage.send('orders', [...rowsOf(0, 1), ...rowsOf(1, 3, broken), ...rowsOf(3, 4.5)]);
await stage.send(
  'lines',
  rowsOf(0, 4.5, ({ id }) => ({ ref: id, other: id % 1000 })),
);
await stage.runToEnd(4.5);
await requestRelease(stage.context(), { table: 'orders', who: 'owner', why: 'checked', windows: [isoAt(1)] });
await bus.close();
rmSync(join(folder, '.gitignore'));
