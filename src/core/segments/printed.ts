/** A number that the contract prints: one for every window, or one for each segment. */
import { z } from 'zod';
import type { Path, TableSetup } from '../checks/check.ts';
import { nameOfDeclared, valueOfText, wrongArity } from './names.ts';
import type { Scope } from './scope.ts';

export function printedNumber(number: z.ZodNumber) {
  return z.union([number, z.record(z.string(), number)], {
    error: 'expected a number, or a mapping of segments to numbers.',
  });
}

export interface Printed {
  /** Those that have a number of their own. */
  readonly segments: readonly string[];
  /** Undefined for a segment that the mapping lacks. */
  of(segment: string | undefined): number | undefined;
}

export function lookUpPrinted(
  given: number | Record<string, number>,
  { by }: Scope,
  table: TableSetup,
  at: Path,
): Printed {
  if (typeof given === 'number') return { segments: [], of: () => given };
  const byName = new Map<string, number>();
  if (!by) table.refuse(at, 'gives a number for each segment. Add "by: [column]" beside it.');
  for (const [segment, number] of by ? Object.entries(given) : []) {
    const name = nameOfDeclared(by || [], valueOfText(segment));
    if (name === undefined) table.refuse([...at, segment], wrongArity(by || [], segment));
    else byName.set(name, number);
  }
  return { segments: [...byName.keys()], of: (segment) => byName.get(segment ?? '') };
}
