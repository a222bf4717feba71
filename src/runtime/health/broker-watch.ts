import type { Bus } from '../../bus/port.ts';
import { HEARTBEAT_MS } from '../../core/contract/notify.ts';
import { formatDuration } from '../../core/time/duration.ts';
import { SECOND_MS } from '../../core/time/zone.ts';
import { rest } from '../alarm.ts';

/** What has shown no sign of life for this long is stuck. */
export const STUCK_MS = 2 * HEARTBEAT_MS;
const ASK_EVERY_MS = HEARTBEAT_MS / 3;

/** An instance that has lost its brokers has also lost its work, and would pass for one on standby. */
export class BrokerWatch {
  answeredMs: number;

  constructor(
    private readonly bus: Bus,
    private readonly topic: string,
    private readonly now: () => number,
  ) {
    this.answeredMs = now();
  }

  /** Never rejects. Its last question may outlast the signal, until the bus is closed. */
  async run(signal: AbortSignal, onAnswer?: () => void): Promise<void> {
    while (!signal.aborted) {
      await this.bus.describe([this.topic]).then(
        () => {
          this.answeredMs = this.now();
          onAnswer?.();
        },
        // Those who do the work meet the same failure, and log it.
        () => {},
      );
      await rest(ASK_EVERY_MS, signal);
    }
  }

  problems(): string[] {
    const silentMs = this.now() - this.answeredMs;
    return silentMs > STUCK_MS ? [`No broker has answered for ${roughly(silentMs)}.`] : [];
  }
}

/** To the second. */
export function roughly(durationMs: number): string {
  return formatDuration(durationMs - (durationMs % SECOND_MS));
}
