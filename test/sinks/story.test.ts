import { expect, it } from 'vitest';
import { buildContract } from '../../src/core/contract/contract.ts';
import { surroundingsOf } from '../../src/jobs/pager.ts';
import { storyOf, storyText } from '../../src/sinks/story.ts';
import { openTestBed } from '../../src/testing/index.ts';
import { alertOf } from './support.ts';

const input = {
  timezone: 'Asia/Kolkata',
  tables: {
    orders: { time: 'at', key: ['id'], gate: true },
    refunds: { references: [{ columns: ['order'], to: 'orders' }] },
  },
};
const around = surroundingsOf(buildContract(input), { contract: 'my shop.yaml' });
const textOf = (alert, opening = alert) => storyText(storyOf({ alert, opening }, around));

it('says what broke, since when, what it affects and what to run', () => {
  const worse = alertOf('a', 'escalated', {
    severity: 'S3',
    check: 'volume',
    column: undefined,
    reason: 'no rows',
  });
  expect(textOf(worse, alertOf('a')).split('\n')).toEqual([
    'What: no rows',
    'Since: 2024-03-04 08:30 Asia/Kolkata',
    'Began with: nulls(note): 10 of 20 rows are null',
    'Affects: orders is halted until a person resumes it. Its rows are held back from orders.clean. Referred to by refunds.',
    'Offsets: 0:100-119',
    'Owner: shop',
    'Incident: a',
    'Run next: sentinel replay --table orders',
    "When it is fixed: sentinel resume -c 'my shop.yaml' orders --why 'what was fixed'",
  ]);
});

it('dates a silence from about when the rows stopped, and offers no replay of an open window', async ({
  onTestFinished,
}) => {
  const bed = await openTestBed({
    contract: {
      window: '1d',
      tables: { orders: { time: 'at', freshness: { warn: '30m', critical: '1h' } } },
    },
  });
  onTestFinished(() => bed.close());
  await bed.feed('orders', [{ at: '2024-01-01T01:00:00Z' }]);
  await bed.advance('3h');
  expect(textOf(bed.alerts()[0])).toMatch(/^Since: 2024-01-01 06:3\d .*^Run next: sentinel status/ms);
});

it('names the segments, partitions and records at fault, and no row value that has not opted in', async ({
  onTestFinished,
}) => {
  const assert = ['WITHIN("pay", 0, 10, severity=S2)', 'MAX("age", <=10, severity=S2)'];
  const alertsOf = async (more) => {
    const table = { time: 'at', by: ['region'], assert, ...more };
    const bed = await openTestBed({ contract: { tables: { orders: table } } });
    onTestFinished(() => bed.close());
    const row = { at: '2024-01-01T00:01:00Z', region: 'north', pay: 1, age: 1 };
    await bed.feed('orders', [row, { ...row, region: 'south', pay: 77701, age: 77702 }]);
    await bed.finish();
    return bed.alerts();
  };
  const [alert] = await alertsOf({});
  expect(alert).toMatchObject({ check: 'aggregate.max', related: [{ check: 'range.within' }] });
  expect(JSON.stringify(alert)).not.toContain('7770');
  expect(await alertsOf({ showValues: ['age'] })).toMatchObject([{ value: 77702 }]);

  const located = {
    ...alert,
    segments: ['region=south'],
    partitions: [2],
    examples: [{ partition: 2, offset: '7' }],
  };
  expect(textOf(located)).toContain(
    'Also broke: range.within(pay)\nSegments: region=south\nPartitions: 2\nExample offsets: 2:7',
  );
});
