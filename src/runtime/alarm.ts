/** A sleep that ends early when there is news, or when the signal aborts. */
export class Alarm {
  private rung = false;
  private wake: (() => void) | undefined;

  /** If nobody is sleeping, the next sleep ends at once. */
  ring(): void {
    this.rung = true;
    this.wake?.();
  }

  async sleep(durationMs: number, signal: AbortSignal): Promise<void> {
    if (!this.rung && !signal.aborted) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          signal.removeEventListener('abort', wake);
          resolve();
        };
        const timer = setTimeout(wake, durationMs);
        signal.addEventListener('abort', wake);
        this.wake = wake;
      });
    }
    this.rung = false;
  }
}

/** Ends early, with no error, when the signal aborts. */
export function rest(durationMs: number, signal: AbortSignal): Promise<void> {
  return new Alarm().sleep(durationMs, signal);
}
