const AT_ONCE = 3;
const TURN_MS = 1000;

export interface Turn {
  /** Whether it has lasted long enough, and another table waits. */
  readonly isUp: boolean;
  end(): void;
}

/**
 * Tables that are behind take turns at their backlogs. A few at a time, with large fetches and few commits, need
 * less time and memory than all at once. A table that keeps up never waits here.
 */
export class Turns {
  private taken = 0;
  private readonly waiting: (() => void)[] = [];

  async take(): Promise<Turn> {
    const { waiting } = this;
    if (this.taken < AT_ONCE) this.taken++;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    const upAtMs = performance.now() + TURN_MS;
    return {
      get isUp() {
        return waiting.length > 0 && performance.now() >= upAtMs;
      },
      end: () => {
        const next = waiting.shift();
        if (next) next();
        else this.taken--;
      },
    };
  }
}
