/** The game: a model's metric for each set of degraded feeds. */

/** Bit i is set when feed i is degraded. */
export type Coalition = bigint;

export interface Score {
  readonly value: number;
  /** If it is a mean of rows: how many, and the means of consecutive runs of them. */
  readonly rows?: number;
  readonly runs?: Float64Array;
}

/** A calculation that yields the coalitions it lacks, and goes on once they are on the scoreboard. */
export type Inquiry<Result> = Generator<Coalition[], Result, void>;

export const only = (feed: number): Coalition => 1n << BigInt(feed);
export const everyOf = (count: number): Coalition => only(count) - 1n;
export const holds = (coalition: Coalition, feed: number): boolean => (coalition & only(feed)) !== 0n;
export const unionOf = (feeds: readonly number[]): Coalition =>
  feeds.reduce((union, feed) => union | only(feed), 0n);
export const upTo = (count: number): number[] => Array.from({ length: count }, (_, at) => at);
export const sumOf = (values: readonly number[]): number => values.reduce((sum, each) => sum + each, 0);

/** In the order of their bits, which is how the exact methods index them. */
export const allCoalitions = (count: number): Coalition[] => upTo(2 ** count).map(BigInt);

export function namesIn(coalition: Coalition, feeds: readonly string[]): string[] {
  return feeds.filter((_, feed) => holds(coalition, feed));
}

export function byFeed(feeds: readonly string[], values: ArrayLike<number>): Record<string, number> {
  return Object.fromEntries(feeds.map((name, feed) => [name, values[feed]]));
}

/** Sees to it that each coalition is scored once. */
export class Scoreboard {
  // By text, because a Map hashes only the lowest 64 bits of a bigint.
  private readonly scores = new Map<string, Score>();

  get size(): number {
    return this.scores.size;
  }

  *need(coalitions: readonly Coalition[]): Inquiry<void> {
    const lacking = new Map(coalitions.map((coalition) => [coalition.toString(32), coalition]));
    for (const key of lacking.keys()) if (this.scores.has(key)) lacking.delete(key);
    if (lacking.size > 0) yield [...lacking.values()];
  }

  set(coalition: Coalition, score: Score): void {
    this.scores.set(coalition.toString(32), score);
  }

  get(coalition: Coalition): Score {
    const score = this.scores.get(coalition.toString(32));
    if (!score) throw new Error(`Coalition ${coalition} has not been scored.`);
    return score;
  }

  change(from: Coalition, to: Coalition): number {
    return this.get(to).value - this.get(from).value;
  }
}
