/** For services: a table's standing, kept current in the background. */
import { setTimeout as delay } from 'node:timers/promises';
import { tableOf } from '../core/contract/contract.ts';
import type { Action } from '../core/policy/actions.ts';
import { SECOND_MS } from '../core/time/zone.ts';
import type { Standing } from '../runtime/audit/records.ts';
import { standingTopic } from '../runtime/state/topics.ts';
import { type TailRecord, TopicTail } from '../runtime/topic-tail.ts';
import { type BusOptions, type ContractOptions, connect, loadContract } from './workspace.ts';

export interface FollowOptions extends ContractOptions, BusOptions {
  readonly table: string;
  /** Called with the first standing, and whenever its actions, severity or trusted release change. */
  onChange?(standing: Standing): void;
}

export interface Serving<Answer> {
  /** Answers from the table's data. */
  primary(how: { degraded: boolean }): Answer | Promise<Answer>;
  /** Answers without it. It is used while the circuit is open, or the primary is only read in the shadow. */
  fallback(): Answer | Promise<Answer>;
  /** Gets both answers of a shadow read, after the caller has had its own. */
  onShadow?(shadow: PromiseSettledResult<Answer>, served: Answer): void;
}

export interface Follower {
  /** Undefined until the table has been judged. */
  readonly standing: Standing | undefined;
  readonly degraded: boolean;
  readonly shadowReads: boolean;
  readonly circuitOpen: boolean;
  /** Set while the log cannot be read. The last standing holds meanwhile. */
  readonly error: Error | undefined;
  /** Answers one request in the way that the standing asks for. */
  serve<Answer>(serving: Serving<Answer>): Promise<Answer>;
  close(): Promise<void>;
}

const POLL_MS = 500;

/** Resolves once it has read the present standing. */
export async function follow(options: FollowOptions): Promise<Follower> {
  const contract = await loadContract(options.contract);
  const { name } = tableOf(contract, options.table);
  const bus = await connect(contract, options);
  const tail = new TopicTail(bus, [standingTopic(contract)]);
  let standing: Standing | undefined;
  let error: Error | undefined;
  let closed = false;

  const latestIn = (records: readonly TailRecord[]): Standing | undefined => {
    const record = records.findLast(({ key }) => String(key) === name);
    return record?.value ? JSON.parse(String(record.value)) : undefined;
  };
  const take = (next: Standing | undefined): void => {
    const changed = next && gistOf(next) !== (standing && gistOf(standing));
    standing = next ?? standing;
    if (changed) options.onChange?.(next);
  };
  try {
    let present: Standing | undefined;
    for await (const records of tail.toEnd(true)) present = latestIn(records) ?? present;
    take(present);
  } catch (cause) {
    await bus.close();
    throw cause;
  }

  const following = (async () => {
    while (!closed) {
      try {
        take(latestIn(await tail.poll(POLL_MS)));
        error = undefined;
      } catch (cause) {
        error = cause as Error;
        options.log?.warn({ err: cause }, `Cannot follow ${name}; its last standing holds`);
        await delay(SECOND_MS);
      }
    }
  })();

  const inForce = (action: Action): boolean => standing?.actions.includes(action) ?? false;
  return {
    get standing() {
      return standing;
    },
    get degraded() {
      return inForce('degrade');
    },
    get shadowReads() {
      return inForce('shadow_reads');
    },
    get circuitOpen() {
      return inForce('open_circuit');
    },
    get error() {
      return error;
    },
    async serve({ primary, fallback, onShadow }) {
      const how = { degraded: inForce('degrade') };
      if (inForce('open_circuit')) return fallback();
      if (!inForce('shadow_reads')) return primary(how);
      const shadow = Promise.allSettled([(async () => primary(how))()]);
      const served = await fallback();
      shadow
        .then(([result]) => onShadow?.(result, served))
        .catch((cause) => options.log?.warn({ err: cause }, 'onShadow failed'));
      return served;
    },
    async close() {
      closed = true;
      await following;
      await bus.close();
    },
  };
}

function gistOf({ actions, severity, frozen, trusted }: Standing): string {
  return JSON.stringify([actions, severity, frozen, trusted?.release, trusted?.end]);
}
