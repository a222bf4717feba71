/** Reads `alert` and delivers to the contract's `notify`. One pager is in charge; any others stand by. */
import { join } from 'node:path';
import type { Membership } from '../src/bus/port.ts';
import { hasCode, SentinelError } from '../src/core/errors.ts';
import { SECOND_MS } from '../src/core/time/zone.ts';
import { Alarm, rest } from '../src/runtime/alarm.ts';
import { BrokerWatch, STUCK_MS } from '../src/runtime/health/broker-watch.ts';
import { pagerGroup, pagerTopics } from '../src/runtime/state/topics.ts';
import { allOrNone, type Supervision, sessionTimeoutMs } from '../src/runtime/supervisor.ts';
import { OutageCaller } from '../src/sinks/outage.ts';
import { OutageNote } from '../src/sinks/outage-note.ts';
import { type Duty, Shift } from '../src/sinks/shift.ts';

const UNIT = 'pager';
const STANDBY_POLL_MS = 250;
const OUTAGE_POLL_MS = 5 * SECOND_MS;
const LONGEST_SLEEP_MS = 2 ** 31 - 1;
const LONGEST_BACKOFF_MS = 10 * SECOND_MS;

export class Pager {
  /** The latest, also after it has ended. */
  shift: Shift | undefined;
  isInCharge = false;
  private readonly brokers: BrokerWatch;
  private problem: string | undefined = 'It has not joined its group yet.';

  constructor(
    private readonly supervision: Supervision,
    private readonly duty: Duty,
    /** For what cannot be stored on the brokers. */
    private readonly folder: string,
  ) {
    const { bus, contract, now } = supervision.context;
    this.brokers = new BrokerWatch(bus, contract.topics.alert, now);
  }

  /** Why it is not ready. A failing sink is no reason: a restart would not help, and the others are served. */
  problems(): string[] {
    const waitedMs = this.isInCharge && this.shift ? this.supervision.context.now() - this.shift.polledMs : 0;
    const problem = waitedMs > STUCK_MS ? 'It cannot read the alerts. See the log.' : this.problem;
    return [...this.brokers.problems(), ...(problem ? [problem] : [])];
  }

  runLive(): Promise<void> {
    return allOrNone(this.supervision, [(each) => this.page(each), (each) => this.watchBrokers(each)]);
  }

  private page(supervision: Supervision): Promise<void> {
    const { signal, log } = supervision;
    return this.inGroup(async (membership) => {
      const isMine = (): boolean => membership.assigned().has(UNIT);
      for (let failures = 0; !signal.aborted; ) {
        try {
          if (isMine() && (await membership.confirm(UNIT))) {
            await this.takeCharge((shift) => {
              failures = 0;
              log.info('in charge of paging');
              return shift.runLive(supervision, isMine);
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

  /** An outage ends every membership, so the pager that speaks is the one that was in charge before it. */
  private async watchBrokers({ signal, context, log }: Supervision): Promise<void> {
    const { brokers, duty } = this;
    let wasInCharge = false;
    const answered = new Alarm();
    void brokers.run(signal, () => {
      wasInCharge = this.isInCharge;
      answered.ring();
    });
    // A pager that starts during an outage must not take it for over.
    await answered.sleep(LONGEST_SLEEP_MS, signal);
    await Promise.all(
      duty.sinks.map(async (sink) => {
        const path = join(this.folder, 'pager', context.contract.name, `outage-${sink.fingerprint}.json`);
        const caller = await OutageCaller.open(sink, duty, new OutageNote(path, log));
        while (!signal.aborted) {
          const isDown = (wasInCharge || this.isInCharge) && brokers.problems().length > 0;
          const silences = [...(this.shift?.lookout.silences.values() ?? [])];
          const waitMs = await caller.look(isDown ? brokers.answeredMs : undefined, context.now(), silences);
          await rest(Math.max(waitMs, OUTAGE_POLL_MS), signal);
        }
      }),
    );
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
