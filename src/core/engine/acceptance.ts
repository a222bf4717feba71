/** A person's word that what some checks are firing on is the new norm. */
import { type Check, idOf } from '../checks/check.ts';

export interface Acceptance {
  readonly id: string;
  readonly who: string;
  readonly why: string;
  /** The ids of the checks that they saw firing. */
  readonly checks: readonly string[];
}

/** Moves the baselines in `memories`, which are in the order of `checks`. Returns the checks whose norm changed. */
export function acceptNorms(
  checks: readonly Check[],
  memories: readonly { readonly state: unknown }[],
  ids: readonly string[],
): Check[] {
  return checks.filter((check, at) => ids.includes(idOf(check)) && check.accept?.(memories[at].state));
}

export function nameOf({ name, column }: Pick<Check, 'name' | 'column'>): string {
  return column === undefined ? name : `${name} (${column})`;
}
