import type { Conduct } from '../backtest/conduct.ts';
import type { Path } from '../checks/check.ts';
import type { Contract } from '../contract/contract.ts';
import type { Table } from '../contract/table.ts';

export interface Subject {
  readonly contract: Contract;
  readonly table: Table;
  /** Present when the table's history has been judged. */
  readonly conduct?: Conduct;
  /** Those of its schema file, if it has one and a card. */
  readonly columns?: readonly string[];
  /** Whether the contract has a key to sign releases with. */
  readonly signs?: boolean;
}

export interface Flaw {
  /**
   * - `never-fires`: no data can make it fire.
   * - `blind`: it can fire, but not on something that it seems to guard against.
   * - `always-red`: healthy data makes it fire.
   * - `not-enforced`: the contract asks for it, and no check does it.
   */
  readonly kind: 'never-fires' | 'blind' | 'always-red' | 'not-enforced';
  readonly check: string;
  readonly column?: string;
  /** The place in the contract, below the table. */
  readonly at: Path;
  /** Why, and what to do. */
  readonly message: string;
}

export type LintRule = (subject: Subject) => Iterable<Flaw>;

export interface LintFinding extends Omit<Flaw, 'at'> {
  readonly type: 'finding';
  readonly rule: string;
  readonly table: string;
  /** As file:line. */
  readonly where: string;
}
