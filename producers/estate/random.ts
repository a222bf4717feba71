import { Random } from '../../src/core/random.ts';

export { Random };

const PURPOSES = ['reference', 'rows', 'owners', 'landings'] as const;

/** A generator of its own for each purpose, so that more draws for one change nothing in another. */
export function randomFor(seed: number, purpose: (typeof PURPOSES)[number]): Random {
  return new Random(new Random(seed ^ Math.imul(PURPOSES.indexOf(purpose) + 1, 0x9e3779b9)).seed());
}
