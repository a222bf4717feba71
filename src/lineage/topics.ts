import type { Contract } from '../core/contract/contract.ts';
import { gatedTopics } from '../runtime/state/topics.ts';

/** The tables that each topic stands for. Whoever reads a gate's clean topic reads its table. */
export function tablesByTopic({ tables }: Contract): Map<string, string[]> {
  const names = new Map<string, string[]>();
  for (const table of tables.values())
    names.set(table.topic, [...(names.get(table.topic) ?? []), table.name]);
  for (const table of tables.values()) {
    const { clean } = gatedTopics(table);
    if (table.gate && !names.has(clean)) names.set(clean, [table.name]);
  }
  return names;
}
