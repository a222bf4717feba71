/** How far an accident reaches, and how many stages lie between two tables. */
import type { Contract } from '../contract/contract.ts';
import type { Table } from '../contract/table.ts';

/** A circle of references is cut where it comes back to a table that is being asked about. */
export function stageOf(contract: Contract, table: Table, known = new Map<Table, number>()): number {
  const { stage = known.get(table), from } = table.settings;
  if (stage !== undefined) return stage;
  known.set(table, -1);
  const above = [...contract.tables.values()].filter(
    ({ name }) => name === from || table.parents.includes(name),
  );
  const own = Math.max(-1, ...above.map((other) => stageOf(contract, other, known))) + 1;
  known.set(table, own);
  return own;
}

/** The table, and those that are made from it for as far as each `passes` the accident on. */
export function victimsOf(contract: Contract, table: Table, passes = (_: Table): boolean => true): Table[] {
  const made = [...contract.tables.values()].filter(
    (other) => other.settings.from === table.name && passes(other),
  );
  return [table, ...made.flatMap((other) => victimsOf(contract, other, passes))];
}

/** Every table whose checks might notice an accident in this one, itself first. */
export function witnessesOf(contract: Contract, table: Table): Table[] {
  const victims = victimsOf(contract, table);
  const children = [...contract.tables.values()].filter(({ parents }) =>
    victims.some(({ name }) => parents.includes(name)),
  );
  return [...new Set([...victims, ...children])];
}
