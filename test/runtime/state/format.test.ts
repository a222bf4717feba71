import { expect, test } from 'vitest';
import type { Verdict } from '../../../src/core/events.ts';
import { requestRelease } from '../../../src/jobs/release.ts';
import { STATE_FORMAT } from '../../../src/runtime/state/blob.ts';
import { checkOf, FIRST_DAY, hourOf, rowsOf } from '../support/runner.ts';
import { stageOf } from '../support/stage.ts';
import { FIXTURE_CONTRACT, fixtureFolder } from './fixture.ts';

const FORMATS = Array.from({ length: STATE_FORMAT }, (_, at) => at + 1);
/** What a verdict says whatever the checks make of it. */
const countsOf = ({ id, rows, offsets, checks }: Verdict) => [
  id,
  rows,
  offsets,
  checks.map(({ count }) => count),
];

test.each(FORMATS)('state written in format %i opens, and the work goes on from it', async (format) => {
  const stage = await stageOf(FIXTURE_CONTRACT, {}, fixtureFolder(format));
  const before = await stage.verdicts('orders');
  expect(await stage.status('orders')).toMatchObject({
    incidents: [{ check: 'nulls' }],
    gate: { passed: 20, held: 60, awaiting: 10 },
  });
  const replayed = await stage.replay({ day: FIRST_DAY, table: 'orders' });
  expect(replayed.verdicts.map(countsOf)).toEqual(before.map(countsOf));

  // The first key of hour 5 repeats one of hour 0. Of the references to hour 0, one is to no order.
  await stage.send(
    'orders',
    rowsOf(4.5, 6, ({ id }) => ({ id: id === 5000 ? 0 : id })),
  );
  await stage.send(
    'lines',
    rowsOf(4.5, 6, ({ id }) => ({ ref: id === 5000 ? -1 : id % 1000, other: 0 })),
  );
  await requestRelease(stage.context(), { table: 'orders', who: 'owner', why: 'fixed' });
  await stage.runToEnd(7);

  const { verdicts, alerts, notices } = await stage.events('orders');
  expect(verdicts.map(({ start, rows }) => [hourOf(start), rows])).toEqual(
    [0, 1, 2, 3, 4, 5].map((hour) => [hour, 20]),
  );
  expect(checkOf(verdicts[5], 'duplicates')?.count).toBe(1);
  expect(alerts[1]).toMatchObject({ state: 'resolved', incident: alerts[0].incident });
  expect(notices).toEqual([]);
  const orphans = (await stage.verdicts('lines')).map(({ checks }) =>
    checks.filter(({ check }) => check === 'orphans').map(({ count }) => count),
  );
  expect(orphans.slice(3)).toEqual([
    [0, 0],
    [0, 0],
    [1, 0],
  ]);
  expect(await stage.verdicts('lookup')).toMatchObject([{ rows: 20, revision: 0 }]);
  // The release of hour 1 was waiting in the log, and the clearing let hour 3 go.
  const { gate } = await stage.status('orders');
  expect(gate).toMatchObject({ rowsIn: 120, awaiting: 0 });
  expect(gate?.windows.map(({ start }) => hourOf(start)).filter((hour) => hour < 5)).toEqual([2]);
});
