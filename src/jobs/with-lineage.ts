import type { Contract } from '../core/contract/contract.ts';
import type { Context } from '../runtime/task.ts';
import { type BusOptions, type ContractOptions, folderOf, type Listeners, withContext } from './workspace.ts';

/** Runs a job while the catalogues, if there are any, fill in `contract.lineage`. */
export async function withLineage<Result>(
  contract: Contract,
  options: ContractOptions & BusOptions,
  job: () => Promise<Result>,
): Promise<Result> {
  if (!contract.catalogs.areRead) return job();
  const { followLineage } = await import('../lineage/follow.ts');
  return followLineage(contract, { folder: folderOf(options), log: options.log }, job);
}

export function withContextAndLineage<Result>(
  options: ContractOptions & BusOptions & Listeners,
  job: (context: Context) => Promise<Result>,
): Promise<Result> {
  return withContext(options, (context) => withLineage(context.contract, options, () => job(context)));
}
