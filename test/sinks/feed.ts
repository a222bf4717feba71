/** A feed for the real checker: one incident that ends, a warning, and one incident that stays open. */
import { batchesOf, messageOf, withSchema } from '../runtime/support/log.ts';
import { rowsOf } from '../runtime/support/runner.ts';

export function settingsOf(topic = 'orders') {
  const orders = { topic, owner: 'shop', time: 'at', key: ['id'], nulls: { note: '0%' }, drift: ['other'] };
  return withSchema({ window: '1h', clearAfter: 1, tables: { orders } });
}

export async function feed({ bus, context }, from, to) {
  const { topic } = context().contract.tables.get('orders');
  const rows = rowsOf(from, to, ({ id }) => {
    const [hour, nth] = [Math.floor(id / 1000), id % 1000];
    const isNull = hour === 5 ? nth < 2 : hour >= 9 && hour < 12;
    return { note: isNull ? null : 'n', ...(hour === 2 && { id: 7 }) };
  });
  await bus.ensureTopics([{ name: topic, partitions: 1, retentionMs: Infinity }]);
  await bus.append([{ topic, partition: 0, batches: batchesOf(rows.map((row) => messageOf(row))) }]);
}
