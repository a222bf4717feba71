import { expect, it, vi } from 'vitest';
import { certify, digest } from '../../src/index.ts';
import { EventReader } from '../../src/runtime/event-reader.ts';
import { digestSections } from '../../src/sinks/digest-text.ts';
import { startWebhook } from '../sinks/stand-ins.ts';
import { deskOf } from '../sinks/support.ts';
import { RISING } from './support.ts';

const lineage = {
  models: { churn: { reads: ['orders', 'ledger'], owner: 'ml' }, other: { reads: 'orders', owner: 'idle' } },
};
const message = 'The interaction order went from 1 (orders) to 2 (ledger, orders) in june.';

it("publishes a change of order once, and the digest tells the model's owner", async () => {
  const hooks = { ml: await startWebhook(), idle: await startWebhook(), shop: await startWebhook() };
  const notify = Object.entries(hooks).map(([owner, { url }]) => ({ webhook: url, owner, severity: 'S1' }));
  const desk = await deskOf({ lineage, notify, pager: { digest: '00:00' } });
  for (const _ of ['once', 'again'])
    expect((await certify({ contract: desk.file, model: 'churn', ...RISING })).changes).toHaveLength(1);

  expect(await new EventReader(desk.context(), ['notice']).poll(0)).toMatchObject([
    { event: { table: 'churn', code: 'order-change', message } },
  ]);
  expect(digestSections(await digest({ contract: desk.file }))[0].lines).toEqual([`churn: ${message}`]);
  expect((await digest({ contract: desk.file, owner: 'idle' })).orderChanges).toEqual([]);
  await desk.runToEnd();
  expect(Object.values(hooks).map(({ accepted }) => accepted.map((each) => each.orderChanges))).toEqual([
    [[{ table: 'churn', owner: 'ml', message }]],
    [],
    [[]],
  ]);
});

it("refuses a sink for a model's owner that would get nothing", async () => {
  const notify = [{ webhook: 'http://localhost:1', owner: 'ml' }];
  await expect(deskOf({ lineage, notify })).rejects.toThrow('no owner matches "ml"');
});

it('warns of a feed that the graph lacks', async () => {
  const { file } = await deskOf({ lineage });
  const log = { warn: vi.fn() };
  await certify({ contract: file, model: 'churn', feeds: ['ordres', 'ledger'], score: () => 1, log });
  expect(log.warn.mock.calls).toEqual([[expect.stringContaining('Did you mean "orders"')]]);
});
