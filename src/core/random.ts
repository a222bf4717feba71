/** mulberry32, and the distributions that are drawn from it. One seed gives the same draws everywhere. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = seed | 0;
  }

  /** Uniform in [0, 1). */
  next(): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  }

  /** A seed for another generator. */
  seed(): number {
    return (this.next() * 2 ** 32) | 0;
  }

  between(low: number, high: number): number {
    return low + this.next() * (high - low);
  }

  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  pick<T>(items: readonly T[]): T {
    return items[this.below(items.length)];
  }

  /** A copy in random order. */
  shuffle<T>(items: readonly T[]): T[] {
    const order = [...items];
    for (let at = order.length - 1; at > 0; at--) {
      const other = this.below(at + 1);
      [order[at], order[other]] = [order[other], order[at]];
    }
    return order;
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  exponential(): number {
    return -Math.log(1 - this.next());
  }

  normal(): number {
    for (;;) {
      const x = 2 * this.next() - 1;
      const y = 2 * this.next() - 1;
      const square = x * x + y * y;
      if (square > 0 && square < 1) return x * Math.sqrt((-2 * Math.log(square)) / square);
    }
  }

  poisson(mean: number): number {
    // From here on the normal curve is close, and costs one draw instead of one a row.
    if (mean > 200) return Math.round(mean + Math.sqrt(mean) * this.normal());
    let count = 0;
    for (let sum = this.exponential(); sum < mean; sum += this.exponential()) count++;
    return count;
  }
}
