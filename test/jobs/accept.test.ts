import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { acceptIn } from '../../src/jobs/accept.ts';
import { auditLog, verifyAudit } from '../../src/jobs/audit.ts';
import { checkOf, isoAt, rowsOf } from '../runtime/support/runner.ts';
import { stageOf } from '../runtime/support/stage.ts';

const orders = { time: 'at', window: '1h', nulls: { note: '0%' } };
const asked = { table: 'orders', who: 'billing', why: 'a new customer' };

/** Twenty rows an hour for three days, then forty. */
async function afterShift(change?) {
  const stage = await stageOf({ tables: { orders } });
  await stage.send('orders', [...rowsOf(0, 72), ...rowsOf(72, 78, change, 40)]);
  await stage.runToEnd(79);
  return stage;
}

describe('accept', () => {
  it('ends the incident, holds after a restart, and is reproduced by a replay', async () => {
    const stage = await afterShift();
    const foreseen = await acceptIn(stage.context(), { ...asked, dryRun: true });
    expect(foreseen).toMatchObject({ state: 'dry run', accepted: [{ check: 'volume' }] });
    expect((await stage.status('orders')).incidents.map(({ id }) => id)).toEqual(foreseen.incidents);

    expect(await acceptIn(stage.context(), asked)).toEqual({ ...foreseen, state: 'done' });
    expect((await acceptIn(stage.context(), asked)).state).toBe('nothing to do');
    await stage.send('orders', [...rowsOf(78, 110, undefined, 40), ...rowsOf(110, 111)]);
    await stage.runToEnd(112);

    const { verdicts, alerts } = await stage.events('orders');
    expect(new Set(verdicts.slice(78, 110).map(({ status }) => status))).toEqual(new Set(['OK']));
    expect(checkOf(verdicts[110], 'volume')).toMatchObject({ outcome: 'critical', reference: 40 });
    expect(alerts[1]).toMatchObject({ state: 'resolved', resolution: 'accepted by billing: a new customer' });
    const place = { contract: { tables: { orders } }, folder: join(stage.folder, 'log') };
    expect(await auditLog({ ...place, kinds: ['accept'] })).toMatchObject([
      { who: 'billing', detail: { why: 'a new customer' } },
    ]);
    expect((await verifyAudit(place)).intact).toBe(true);
    expect((await stage.replay({ from: isoAt(70), to: isoAt(111) })).verdicts).toEqual(verdicts.slice(70));
  });

  it('is reproduced by a replay when it came in the middle of a run', async () => {
    const stage = await afterShift();
    await stage.send('orders', rowsOf(78, 80, undefined, 40));
    await stage.tick(80);
    // The stage's workers join no group, and must not be stood in for.
    stage.bus.members = async () => 1;
    const accepting = acceptIn(stage.context(), asked);
    while ((await stage.status('orders')).incidents.length > 0) await stage.tick(80);
    expect((await accepting).state).toBe('done');
    await stage.send('orders', rowsOf(80, 84, undefined, 40));
    await stage.tick(84);
    const verdicts = await stage.verdicts('orders');
    expect(verdicts.at(-1)?.status).toBe('OK');
    expect((await stage.replay({ from: isoAt(78), to: isoAt(84) })).verdicts).toEqual(verdicts.slice(78));
  });

  it('leaves a printed norm and its incident alone, and says so', async () => {
    const stage = await afterShift(() => ({ note: null }));
    expect(await acceptIn(stage.context(), asked)).toMatchObject({
      accepted: [{ check: 'volume' }],
      printed: [{ check: 'nulls', column: 'note' }],
    });
    expect((await stage.status('orders')).incidents).toMatchObject([{ check: 'nulls' }]);
    await expect(acceptIn(stage.context(), { ...asked, check: 'volum' })).rejects.toThrow(/"volume"/);
    await expect(acceptIn(stage.context(), { ...asked, column: 'notes' })).rejects.toThrow(/"note"/);
  });
});

describe('status', () => {
  it('shows how far each warm-up has come, until it is over', async () => {
    const stage = await stageOf({ tables: { orders } });
    await stage.send('orders', rowsOf(0, 30));
    await stage.runToEnd(31);
    expect((await stage.status('orders')).warmup).toEqual([
      { check: 'volume', have: 1, need: 3, unit: 'days' },
    ]);
    await stage.send('orders', rowsOf(30, 80));
    await stage.runToEnd(81);
    expect((await stage.status('orders')).warmup).toEqual([]);
  });
});
