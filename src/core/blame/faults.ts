/** Where in the log a check's rows, and the bad ones among them, lie. */

export const EXAMPLES = 5;

/** One partition's part in a check. */
export interface Spot {
  readonly partition: number;
  rows: number;
  /** Its first row. */
  first: number;
  faults: number;
  /** The lowest offsets of faults, ascending. */
  examples: number[];
}

/** What a check that has fired can tell of the cause. */
export interface Blame {
  /** Worst first. */
  readonly segments?: readonly string[];
  readonly partitions?: readonly number[];
  readonly examples?: readonly Example[];
  /** The figures of the segment that decided the outcome, if the whole window did not. */
  readonly figures?: { value: number | null; reference: number | null };
}

export interface Example {
  readonly partition: number;
  readonly offset: number;
}

export function spotOf(spots: Spot[], partition: number): Spot {
  let at = spots.length - 1;
  while (at >= 0 && spots[at].partition !== partition) at--;
  return spots[
    at < 0 ? spots.push({ partition, rows: 0, first: Infinity, faults: 0, examples: [] }) - 1 : at
  ];
}

export function addExample({ examples }: Spot, offset: number): void {
  if (examples.length === EXAMPLES && offset > examples[EXAMPLES - 1]) return;
  examples.splice(examples.findLastIndex((each) => each < offset) + 1, 0, offset);
  examples.length = Math.min(examples.length, EXAMPLES);
}

export function mergeSpots(into: Spot[], others: readonly Spot[]): void {
  for (const other of others) {
    const spot = spotOf(into, other.partition);
    spot.rows += other.rows;
    spot.faults += other.faults;
    spot.first = Math.min(spot.first, other.first);
    for (const offset of other.examples) addExample(spot, offset);
  }
}

export interface Share<Name> {
  readonly name: Name;
  /** How much of the window it is, and how far it is off. */
  readonly size: number;
  readonly excess: number;
}

/** The parts that are off by at least half as much as the whole is, worst first. None if that is all of them. */
export function accountFor<Name extends string | number>(shares: readonly Share<Name>[]): Name[] {
  // Summed in one order, so that rounding cannot depend on which part came first.
  const sorted = shares.toSorted((a, b) => b.excess - a.excess || (a.name < b.name ? -1 : 1));
  const total = (of: 'size' | 'excess'): number => sorted.reduce((sum, share) => sum + share[of], 0);
  const rate = total('excess') / total('size');
  const accused = sorted.filter(({ size, excess }) => excess > 0 && excess >= (size * rate) / 2);
  return accused.length < shares.length ? accused.map(({ name }) => name) : [];
}

/** Takes from each list in turn, so that every partition or segment is shown if there is room. */
export function pickExamples(lists: readonly (readonly Example[])[]): Example[] {
  const picked: Example[] = [];
  for (let rank = 0; rank < EXAMPLES; rank++) picked.push(...lists.flatMap((list) => list[rank] ?? []));
  return picked.slice(0, EXAMPLES).sort((a, b) => a.partition - b.partition || a.offset - b.offset);
}

/** `usualRate` is the share of rows that may be faults without being news. */
export function blameFaults(spots: readonly Spot[], usualRate: number): Blame {
  const partitions = accountFor(
    spots.map(({ partition, rows, faults }) => ({
      name: partition,
      size: rows,
      excess: faults - usualRate * rows,
    })),
  );
  const lists = accusedOf(spots, partitions).map(({ partition, examples }) =>
    examples.map((offset) => ({ partition, offset })),
  );
  return { partitions, examples: pickExamples(lists) };
}

/** For a check that finds no fault in any one row: the first rows of the accused partitions. */
export function blameRows(spots: readonly Spot[], partitions: readonly number[]): Blame {
  const lists = accusedOf(spots, partitions).map(({ partition, first }) => [{ partition, offset: first }]);
  return { partitions, examples: pickExamples(lists) };
}

function accusedOf(spots: readonly Spot[], partitions: readonly number[]): Spot[] {
  return spots
    .filter(({ partition }) => partitions.length === 0 || partitions.includes(partition))
    .sort((a, b) => a.partition - b.partition);
}
