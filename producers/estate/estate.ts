import { SentinelError } from '../../src/core/errors.ts';
import { buildContract, type EstateContract } from './contract.ts';
import { dailyTicks } from './daily-cadence.ts';
import { planIncidents } from './incidents.ts';
import { Ledger } from './ledger.ts';
import { Outbox, type Tick } from './outbox.ts';
import { measureReferences } from './reference.ts';
import { type EstateOptions, resolveSettings, type Settings } from './settings.ts';
import { streamTicks } from './stream-cadence.ts';

export interface Estate {
  readonly settings: Settings;
  readonly contract: EstateContract;
  readonly ledger: Ledger;
  /** The simulated clock: the time of the latest tick. */
  readonly nowMs: number;
  /** In ascending time. An estate runs once. */
  ticks(): Iterable<Tick>;
}

export function createEstate(options: EstateOptions): Estate {
  const settings = resolveSettings(options);
  const plan = planIncidents(settings);
  const references = measureReferences(settings);
  const ledger = new Ledger(settings, plan.incidents, references);
  let nowMs = settings.startMs;
  return {
    settings,
    contract: buildContract(settings, references),
    ledger,
    get nowMs() {
      return nowMs;
    },
    *ticks() {
      if (nowMs !== settings.startMs) {
        throw new SentinelError(
          'usage',
          'This estate has already run. Create another from the same options.',
        );
      }
      const cadence = settings.cadence === 'daily' ? dailyTicks : streamTicks;
      for (const tick of cadence(settings, plan, new Outbox(settings.partitions, ledger, references))) {
        nowMs = tick.nowMs;
        yield tick;
      }
    },
  };
}
