import { openTableFile } from '../codecs/files/index.ts';
import { type Contract, requireColumns } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import type { ParentIndex } from '../core/keys/parent-index.ts';
import { parentKeysOf } from '../core/keys/parent-keys.ts';

/** Adds the keys in the parent's `seedKeys` file, if it has one. They count at all times. */
export async function addSeedKeys(
  contract: Contract,
  parent: Table,
  index: Pick<ParentIndex, 'add'>,
): Promise<void> {
  const path = parent.asParent?.seedFile;
  const key = parent.key ?? [];
  if (path === undefined) return;
  const file = await openTableFile(path, { ...parent.file, wanted: key });
  requireColumns(
    contract,
    key.map((column) => ({ column, at: ['tables', parent.name, 'seedKeys'] })),
    file.columns,
    path,
  );
  const plan = {
    columns: key.map((column) => ({ column, as: 'key' as const })),
    timezone: parent.rules.timezone,
  };
  await file.scan(plan, (block) => index.add(parentKeysOf(block, [...key.keys()])));
}
