// Tests of a contract: does it pass good rows, and catch what it is meant to? Run them with `npx vitest run`.
import { fileURLToPath } from 'node:url';
import { openTestBed } from 'stream-sentinel/testing';
import { afterEach, beforeEach, expect, it } from 'vitest';

const contract = fileURLToPath(new URL('sentinel.yaml', import.meta.url));

/**
 * An order a minute, for one hour of 1 January 2024.
 * @param {number} hour
 * @param {(minute: number) => object} [change]
 */
function orders(hour, change) {
  return Array.from({ length: 60 }, (_, minute) => ({
    id: hour * 100 + minute,
    placed_at: new Date(Date.UTC(2024, 0, 1, hour, minute)),
    customer: minute % 3,
    address: '1 High Street',
    ...change?.(minute),
  }));
}

/** @type {import('stream-sentinel/testing').TestBed} */
let bed;

beforeEach(async () => {
  // For Kafka, add `brokers`: from `await startKafka()`, or of any broker that tests may write to.
  bed = await openTestBed({ contract, now: '2024-01-01T00:00:00Z' });
  await bed.feed('customers', [{ id: 0 }, { id: 1 }, { id: 2 }]);
  await bed.feed('orders', orders(0));
});

afterEach(() => bed.close());

it('passes a healthy hour on to the clean topic', async () => {
  await bed.finish();

  bed.expectVerdict('orders', { status: 'OK', rows: 60, checks: { duplicates: 'ok', orphans: 'ok' } });
  expect(await bed.gated('orders', 'clean')).toHaveLength(60);
  expect(bed.alerts()).toEqual([]);
});

it('pages the owner when addresses go missing, and holds those rows', async () => {
  await bed.feed(
    'orders',
    orders(1, (minute) => (minute % 2 ? { address: null } : {})),
  );
  await bed.finish();

  bed.expectVerdict('orders', { at: '2024-01-01T01:00Z', checks: { 'nulls(address)': 'critical' } });
  expect(bed.alerts()).toMatchObject([{ state: 'opened', owner: 'checkout', column: 'address' }]);
  expect(await bed.gated('orders', 'quarantine')).toHaveLength(60);

  await bed.release('orders', { windows: 'all' });
  expect(await bed.gated('orders', 'clean')).toHaveLength(120);
});

it('notices when the feed stops', async () => {
  await bed.advance('4h');

  bed.expectVerdict('orders', { status: 'CRITICAL', rows: 0 });
  expect(bed.alerts('orders')).toMatchObject([{ state: 'opened' }]);
});
