import { SentinelError } from '../../core/errors.ts';
import type { Fetched, FetchOptions, Position } from '../port.ts';
import type { Cluster, Led } from './cluster.ts';
import { allFinished, groupBy, partitionKey } from './collections.ts';
import { readCommitted } from './committed.ts';
import { nameTopics, Refusal, topicRefusal } from './errors.ts';
import { send } from './link.ts';
import { fetchRequest, type PartitionData } from './requests/fetch.ts';
import { Watcher } from './watcher.ts';

type Target = Led<Position & { readonly index: number }>;

/** Reads never wait at the broker, so that they share a few connections. The watcher does the waiting. */
export class Fetcher {
  private readonly watcher: Watcher;

  constructor(private readonly cluster: Cluster) {
    this.watcher = new Watcher(cluster.pool);
  }

  async fetch(positions: readonly Position[], options: FetchOptions): Promise<Fetched[]> {
    const deadlineMs = performance.now() + options.waitMs;
    const action = `read ${nameTopics(positions.map((position) => position.topic))}`;
    const numbered = positions.map(({ topic, partition, offset }, index) => ({
      topic,
      partition,
      offset,
      index,
    }));
    for (;;) {
      const { results, targets } = await this.cluster.retry(action, () =>
        this.cluster.withLeaders(numbered, async (targets) => {
          const results = positions.map(outOfRange);
          const shares = [...groupBy(targets, (target) => target.leader).values()];
          await allFinished(shares.map((share) => this.read(share, options, results)));
          return { results, targets };
        }),
      );
      const leftMs = deadlineMs - performance.now();
      const hasNews = results.some(
        (result, index) => result.outOfRange || result.next > positions[index].offset,
      );
      if (hasNews || leftMs <= 0 || !(await this.watcher.wait(targets, leftMs, options.signal)))
        return results;
    }
  }

  /** Reads partitions that have one leader into their places in `results`. */
  private async read(targets: readonly Target[], options: FetchOptions, results: Fetched[]): Promise<void> {
    const listings = [...groupBy(targets, partitionKey).values()];
    const asked = listings.map((same) => same[0]);
    const again = listings.flatMap((same) => same.slice(1));
    const request = fetchRequest(asked, { ...options, waitMs: 0 });
    const answers = await this.cluster.pool.call('read', targets[0].leader, send(request));
    for (const target of asked) {
      const result = await interpret(target, answers.get(partitionKey(target)));
      results[target.index] = result;
      // Only the first partition with records may exceed the limit, so the others each get their own turn.
      const crowdedOut = !result.outOfRange && result.next === target.offset && result.end > target.offset;
      if (crowdedOut && asked.length > 1) again.push(target);
    }
    await allFinished(again.map((target) => this.read([target], options, results)));
  }
}

function outOfRange({ offset }: Position): Fetched {
  return { start: 0, end: 0, highWatermark: 0, batches: [], next: offset, outOfRange: true };
}

async function interpret(position: Position, data: PartitionData | undefined): Promise<Fetched> {
  if (!data) throw new Refusal('THROTTLING_QUOTA_EXCEEDED', "The broker is enforcing this client's quota");
  if (data.errorCode) {
    const error = topicRefusal(data.errorCode, 'Read', position.topic);
    if (error.type === 'OFFSET_OUT_OF_RANGE') return outOfRange(position);
    throw error;
  }
  try {
    return await readCommitted(data, position.offset);
  } catch (cause) {
    if (!(cause instanceof SentinelError)) throw cause;
    const place = `Topic ${position.topic}, partition ${position.partition}`;
    throw new SentinelError(cause.code, `${place}: ${cause.message}`, { cause });
  }
}
