/** Reads `alert` and delivers to the contract's `notify`. One pager is in charge; any others stand by. */
import type { Membership } from '../src/bus/port.ts';
import { hasCode, SentinelError } from '../src/core/errors.ts';
import { SECOND_MS } from '../src/core/time/zone.ts';
import { rest } from '../src/runtime/alarm.ts';
import { STUCK_MS } from '../src/runtime/health/monitor.ts';
import { pagerGroup, pagerTopics } from '../src/runtime/state/topics.ts';
import { type Supervision, sessionTimeoutMs } from '../src/runtime/supervisor.ts';
import { type Duty, Shift } from '../src/sinks/shift.ts';

const UNIT = 'pager';
const STANDBY_POLL_MS = 250;
const LONGEST_BACKOFF_MS = 10 * SECOND_MS;

export class Pager {
  /** The latest, also after it has ended. */
  shift: Shift | undefined;
  isInCharge = false;
  private problem: string | undefined = 'It has not joined its group yet.';

  constructor(
    private readonly supervision: Supervision,
    private readonly duty: Duty,
  ) {}

  /** Why it is not ready. A failing sink is no reason: a restart would not help, and the others are served. */
  problems(): string[] {
    const waitedMs = this.isInCharge && this.shift ? this.supervision.context.now() - this.shift.polledMs : 0;
    return waitedMs > STUCK_MS
      ? ['It cannot read the alerts. See the log.']
      : this.problem
        ? [this.problem]
        : [];
  }

  runLive(): Promise<void> {
    const { signal, log } = this.supervision;
    return this.inGroup(async (membership) => {
      const isMine = (): boolean => membership.assigned().has(UNIT);
      for (let failures = 0; !signal.aborted; ) {
        try {
          if (isMine() && (await membership.confirm(UNIT))) {
            await this.takeCharge((shift) => {
              failures = 0;
              log.info('in charge of paging');
              return shift.runLive(this.supervision, isMine);
            });
          } else {
            this.problem = undefined;
            await rest(STANDBY_POLL_MS, signal);
          }
        } catch (error) {
          if (
            !(error instanceof SentinelError && (error.retriable || ['fenced', 'gone'].includes(error.code)))
          )
            throw error;
          this.problem = error.message;
          log.warn({ code: error.code }, `${error.message} Starting again from the last commit.`);
          await rest(Math.min(LONGEST_BACKOFF_MS, 100 * 2 ** failures++), signal);
        }
      }
    });
  }

  /** It leaves a live pager in charge, but waits for one that was killed to drop out. */
  runToEnd(patienceMs: number): Promise<void> {
    const { context, signal } = this.supervision;
    const taken = new SentinelError(
      'busy',
      `A live pager for "${context.contract.name}" is delivering, and --until-end does not take over. Stop it first.`,
    );
    return this.inGroup(async (membership) => {
      const deadlineMs = performance.now() + sessionTimeoutMs(context) + 3 * SECOND_MS;
      while (!(membership.assigned().has(UNIT) && (await membership.confirm(UNIT)))) {
        signal.throwIfAborted();
        if (performance.now() > deadlineMs) throw taken;
        await rest(STANDBY_POLL_MS, signal);
      }
      await this.takeCharge((shift) => shift.runToEnd(this.supervision, patienceMs)).catch(
        (error: unknown) => {
          throw hasCode(error, 'fenced') ? taken : error;
        },
      );
    });
  }

  private async inGroup(work: (membership: Membership) => Promise<void>): Promise<void> {
    const { context } = this.supervision;
    const { bus, contract } = context;
    const membership = await bus.join({
      group: pagerGroup(contract),
      units: [{ id: UNIT, topic: contract.topics.alert }],
      sessionTimeoutMs: sessionTimeoutMs(context),
    });
    await work(membership).finally(() => membership.leave());
  }

  private async takeCharge(work: (shift: Shift) => Promise<void>): Promise<void> {
    const { bus, contract } = this.supervision.context;
    await bus.ensureTopics(pagerTopics(contract));
    const writer = await bus.openWriter(pagerGroup(contract));
    try {
      this.shift = await Shift.open(this.supervision, this.duty, writer);
      this.isInCharge = true;
      this.problem = undefined;
      await work(this.shift);
    } finally {
      this.isInCharge = false;
      await writer.close();
    }
  }
}
