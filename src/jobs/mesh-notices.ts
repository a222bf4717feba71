/** Changes of order, as notices on the contract's topic. */
import type { Contract } from '../core/contract/contract.ts';
import { orderChangeNotice } from '../core/mesh/notice.ts';
import type { OrderChange } from '../core/mesh/results.ts';
import { Outbox } from '../runtime/outbox.ts';
import type { MeshOptions } from './mesh-options.ts';
import { connect, contextOf } from './workspace.ts';

export async function announce(
  contract: Contract,
  changes: readonly OrderChange[],
  at: string,
  options: MeshOptions,
): Promise<void> {
  const bus = await connect(contract, options);
  try {
    await bus.ensureTopics([{ name: contract.topics.notices, partitions: 1 }]);
    const outbox = await Outbox.open(contextOf(contract, bus, options));
    for (const change of changes) outbox.publish(orderChangeNotice(contract.name, change, at));
    await bus.append(outbox.take().writes);
  } finally {
    await bus.close();
  }
}
