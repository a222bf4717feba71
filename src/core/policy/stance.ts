import type { Incident } from '../engine/incidents.ts';
import type { Severity } from '../events.ts';
import { type Halt, joinHalts } from './halt.ts';

/** What a table's open incidents amount to. */
export interface Stance {
  /** In rising order. */
  readonly severities: readonly Severity[];
  readonly halted: Halt;
  /** The ids of the incidents that halt it. */
  readonly halting: readonly string[];
}

export function stanceOf(open: readonly Incident[]): Stance {
  const halting = open.filter(({ halt }) => halt).map(({ id }) => id);
  const severities: Severity[] = [];
  if (open.length > halting.length) severities.push('S2');
  if (halting.length > 0) severities.push('S3');
  return { severities, halted: joinHalts(open.map(({ halt }) => halt ?? [])), halting };
}

/** `warned`: a check failed at S1 in the latest window. */
export function severitiesInForce({ severities }: Stance, warned: boolean): Severity[] {
  return warned ? ['S1', ...severities] : [...severities];
}
