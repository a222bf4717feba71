/** A connection on which every call waits for its turn, and may go wrong. */
import type { Random } from '../../producers/estate/random.ts';
import type { Bus, Fetched, Position } from '../../src/bus/port.ts';
import { SentinelError } from '../../src/core/errors.ts';
import { connect } from './memory-bus.ts';
import type { Ending, MemoryLog } from './memory-log.ts';

export const FAULTS = [
  'crash',
  'failed call',
  'lost answer',
  'abandoned transaction',
  'late commit',
  'short fetch',
  'redelivery',
  'freeze',
  'rebalance',
  'compaction',
] as const;
export type Fault = (typeof FAULTS)[number];

/** The process that makes the calls. */
export interface Caller {
  readonly dead: boolean;
  turn(): Promise<void>;
  strikes(fault: Fault): boolean;
  crash(): void;
  freeze(): void;
}

export class Injected extends SentinelError {
  constructor() {
    super('unreachable', 'The simulation broke this call.');
  }
}

export function faultyBus(log: MemoryLog, caller: Caller, random: Random): Bus {
  let ending: Ending = 'prompt';
  const bus = connect(log, () => ending);

  const fail = (): never => {
    if (!caller.dead && caller.strikes('crash')) caller.crash();
    throw new Injected();
  };
  /** Other calls can come between the request and its effect, and between the effect and its answer. */
  async function call<Result>(effect: () => Promise<Result>): Promise<Result> {
    await pass('failed call');
    const result = await effect();
    await pass('lost answer');
    return result;
  }
  async function pass(fault: Fault): Promise<void> {
    if (!caller.dead && caller.strikes('freeze')) caller.freeze();
    await caller.turn();
    if (caller.dead || caller.strikes(fault)) fail();
  }

  function garble(fetched: Fetched, position: Position): Fetched {
    if (fetched.batches.length === 0) return fetched;
    if (caller.strikes('short fetch')) return { ...fetched, batches: [], next: position.offset };
    if (!caller.strikes('redelivery')) return fetched;
    const [first] = fetched.batches;
    const earlier = log.read({ ...position, offset: random.below(first.baseOffset) }, Infinity).batches;
    const again = earlier.filter(({ baseOffset }) => baseOffset < first.baseOffset).slice(-2);
    return { ...fetched, batches: [...again, ...fetched.batches] };
  }

  return {
    ...bus,
    ensureTopics: (specs) => call(() => bus.ensureTopics(specs)),
    describe: (topics) => call(() => bus.describe(topics)),
    retentionMs: (topic) => call(() => bus.retentionMs(topic)),
    fetch: (positions, options) =>
      call(async () => {
        const results = await bus.fetch(positions, { ...options, waitMs: 0 });
        // A reader that waits for an open transaction gives it time to end.
        if (options.waitMs > 0) log.settle(() => random.chance(0.5));
        return results.map((fetched, at) => garble(fetched, positions[at]));
      }),
    async openWriter(id) {
      const writer = await call(() => bus.openWriter(id));
      return {
        commit: (writes, offsets) =>
          call(async () => {
            const abandoned = caller.strikes('abandoned transaction');
            ending = abandoned ? 'abandoned' : caller.strikes('late commit') ? 'late' : 'prompt';
            await writer.commit(writes, offsets);
            if (abandoned) fail();
          }),
        close: () => writer.close(),
      };
    },
  };
}
