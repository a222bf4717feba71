import { Alarm } from './alarm.ts';

const AT_ONCE = 3;
const TURN_MS = 1000;
/** Less than a heartbeat: a table that takes no step for long counts as stuck, and then as dead. */
const PATIENCE_MS = 10_000;

/** A place in the queue, and then the turn itself. */
export interface Turn {
  readonly hasCome: boolean;
  /** Whether it has lasted long enough, and another table waits. */
  readonly isUp: boolean;
  /** Returns when it has come, or after a while. The place is kept. */
  wait(): Promise<void>;
  end(): void;
}

/**
 * Tables that are behind take turns at their backlogs. A few at a time, with large fetches and few commits, need
 * less time and memory than all at once. A table that keeps up never waits here.
 */
export class Turns {
  private taken = 0;
  private readonly waiting = new Set<() => void>();

  constructor(private readonly stopping: AbortSignal) {}

  ask(): Turn {
    const { waiting } = this;
    const alarm = new Alarm();
    let upAtMs = Infinity;
    const begin = (): void => {
      waiting.delete(begin);
      this.taken++;
      upAtMs = performance.now() + TURN_MS;
      alarm.ring();
    };
    if (this.taken < AT_ONCE) begin();
    else waiting.add(begin);
    return {
      get hasCome() {
        return !waiting.has(begin);
      },
      get isUp() {
        return waiting.size > 0 && performance.now() >= upAtMs;
      },
      wait: async () => (waiting.has(begin) ? alarm.sleep(PATIENCE_MS, this.stopping) : undefined),
      end: () => {
        if (waiting.delete(begin)) return;
        this.taken--;
        const [next] = waiting;
        next?.();
      },
    };
  }
}
