import type { Check, Path } from '../checks/check.ts';
import type { Table } from '../contract/table.ts';
import type { Flaw } from './rule.ts';

export function valueAt(root: unknown, at: Path): unknown {
  return at.reduce((value, step) => (value as Record<string, unknown> | null | undefined)?.[step], root);
}

/** For a check on a rate: the printed one, or `learn`. */
export function baselineOf({ settings }: Table, { limits }: Check): number | 'learn' {
  const given = valueAt(settings, limits?.at ?? []);
  // A column that is only listed has its rate learned.
  if (typeof given === 'string') return 'learn';
  return (given as { baseline?: number | 'learn' } | undefined)?.baseline ?? 0;
}

export function flawOf(kind: Flaw['kind'], check: Check, message: string): Flaw {
  const { name, column, limits, scope } = check;
  return {
    kind,
    check: name,
    ...(column !== undefined && { column }),
    at: scope?.at ?? limits?.at ?? [name.includes('.') ? 'assert' : name],
    message,
  };
}
