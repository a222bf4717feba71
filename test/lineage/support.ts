import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { run } from '../../src/index.ts';
import { folderOf, loadContract } from '../../src/jobs/workspace.ts';
import { recordOnNode } from '../../src/lineage/record.ts';
import { folder } from '../codecs/files/support.ts';
import { feed, settingsOf } from '../sinks/feed.ts';
import { deskOf } from '../sinks/support.ts';

/** The contract's path. `events` go into events.jsonl beside it. */
export function contractWith(lineage, events = [], more = {}) {
  const home = folder();
  writeFileSync(join(home, 'events.jsonl'), events.map((event) => JSON.stringify(event)).join('\n'));
  writeFileSync(
    join(home, 'sentinel.yaml'),
    stringify({ tables: { orders: { topic: 'shop.orders' } }, lineage, ...more }),
  );
  return join(home, 'sentinel.yaml');
}

/** Twelve hours of orders, of which the last three are CRITICAL. */
export async function judged(lineage, options = {}) {
  const desk = await deskOf({ ...settingsOf(), lineage });
  await feed(desk, 0, 12);
  const events = [];
  await run({ contract: desk.file, untilEnd: true, onEvent: (event) => events.push(event), ...options });
  return { desk, contract: desk.file, of: (type) => events.filter((event) => event.type === type) };
}

export const certificate = (order, minimalFailureSet) => ({ type: 'certificate', order, minimalFailureSet });
export const explanation = (culprits, more = {}) => ({
  type: 'explanation',
  culprits,
  culpritChangeType: culprits.length > 0 ? 'scale shift' : 'not isolated',
  retrainRecommended: false,
  document:
    culprits.length > 0 ? { id: culprits.join('+'), title: 'Root cause', text: '# Größe ↓' } : undefined,
  ...more,
});

export async function record(contract, model, result) {
  const whole = { at: '2024-03-04T12:00:00.000Z', model, ...result };
  return recordOnNode(await loadContract(contract), whole, { folder: folderOf({ contract }) });
}
