/** Each fault checks that it really happened, and returns a line that says what it did. */
import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import type { Random } from '../../producers/estate/random.ts';
import { API, type FaultProxy } from '../bus/kafka/proxy.ts';
import type { TestCluster } from '../support/kafka/cluster.ts';
import { NAME, SESSION_MS, TABLES, WINDOW_MS } from './estate.ts';
import type { Feed } from './feed.ts';
import type { Fleet } from './fleet.ts';
import { until } from './wait.ts';
import type { Witness } from './witness.ts';

export const REQUESTS = {
  EndTxn: API.endTxn,
  Produce: API.produce,
  TxnOffsetCommit: 28,
  AddPartitionsToTxn: 24,
  AddOffsetsToTxn: 25,
  Fetch: 1,
  Heartbeat: API.heartbeat,
};

export interface Rig {
  readonly cluster: TestCluster;
  readonly proxies: readonly FaultProxy[];
  readonly witness: Witness;
  readonly feed: Feed;
  readonly checkers: Fleet;
  readonly gates: Fleet;
}

export class Faults {
  readonly kills = { checker: 0, gate: 0, inTransaction: 0 };
  private readonly watchers = new Set<(apiKey: number) => void>();

  constructor(private readonly rig: Rig) {
    for (const proxy of rig.proxies) {
      proxy.before = (apiKey) => {
        for (const watcher of this.watchers) watcher(apiKey);
      };
    }
  }

  /** Resolves when both roles have committed progress on every table. */
  async progress(): Promise<void> {
    for (const group of [NAME, `${NAME}.gate`]) {
      const before = await this.rig.witness.offsets(group);
      await until(`group ${group} to move on`, async () => {
        const now = await this.rig.witness.offsets(group);
        return TABLES.every((table) => now[table] > (before[table] ?? 0));
      });
    }
  }

  /** At a random moment after an instance has taken its tables, or just as a transaction is to end. */
  async kill(fleet: Fleet, random: Random, times: number): Promise<string> {
    for (let left = times; left > 0; left--) {
      const victim = random.pick(await fleet.owners());
      const aimed = random.chance(0.5);
      await delay(random.between(0, WINDOW_MS));
      if (aimed) await Promise.race([this.request(REQUESTS.TxnOffsetCommit), delay(2 * WINDOW_MS)]);
      const tables = victim.tables(fleet.role);
      await fleet.replace(victim);
      this.kills[fleet.role]++;
      if (await this.hasOpenTransaction(fleet, tables)) this.kills.inTransaction++;
    }
    return `kill -9 of a ${fleet.role}, ${times} times, with ${fleet.live.size} running`;
  }

  /** The role's only instance is stopped in mid-transaction, replaced, and then woken. */
  async freeze(fleet: Fleet): Promise<string> {
    const [sleeper] = await fleet.owners();
    let attempts = 0;
    await until(`a ${fleet.role} to be caught in a transaction`, async () => {
      // Each round of commits starts with the checker's, so always taking the first would never catch a gate.
      for (let left = attempts++ % (2 * TABLES.length); left >= 0; left--) {
        await this.request(REQUESTS.AddOffsetsToTxn);
      }
      sleeper.signal('SIGSTOP');
      // A commit that was already on its way would end the transaction after all.
      await delay(300);
      if (await this.hasOpenTransaction(fleet, TABLES)) return true;
      sleeper.signal('SIGCONT');
    });
    const frozenMs = Date.now();
    const successor = fleet.start();
    await until('a successor', () => successor.tables(fleet.role).length === TABLES.length);
    await delay(frozenMs + SESSION_MS - Date.now());
    // Readers of the shared topics wait behind the open transaction until the successor has fenced it.
    await this.progress();
    const heard = sleeper.logs().length;
    sleeper.signal('SIGCONT');
    const seconds = Math.round((Date.now() - frozenMs) / 1000);
    await until(`the woken ${fleet.role} to be fenced`, () =>
      sleeper.logs().some(({ code }, at) => at >= heard && code === 'fenced'),
    );
    await fleet.scale(1);
    return `froze a ${fleet.role} in mid-transaction for ${seconds} s; it woke and was fenced`;
  }

  /** The feed rests, so that the reply is one that the product was waiting for. */
  async dropReply(request: keyof typeof REQUESTS): Promise<string> {
    const { proxies, feed } = this.rig;
    await feed.quietly(async () => {
      for (const proxy of proxies) proxy.loseAnswerTo = REQUESTS[request];
      await until(`a ${request} request`, () => proxies.some((proxy) => proxy.loseAnswerTo === undefined));
      for (const proxy of proxies) proxy.loseAnswerTo = undefined;
    });
    return `dropped the reply to ${request}`;
  }

  async restartBroker(id: number, how: 'stop' | 'kill'): Promise<string> {
    const { cluster, proxies, witness } = this.rig;
    await this.inSync();
    await cluster.nodes[id][how]();
    await proxies[id].close();
    await until('other leaders', async () =>
      (await witness.partitions()).every(({ leader }) => leader !== id),
    );
    await cluster.nodes[id].start();
    await proxies[id].open();
    await this.inSync();
    return `restarted broker ${id} after ${how === 'kill' ? 'kill -9' : 'SIGTERM'}`;
  }

  /** For longer than a call keeps retrying, so that the instances have to start again by themselves. */
  async cutNetwork(): Promise<string> {
    const { proxies, feed, checkers, gates } = this.rig;
    const instances = [...(await checkers.owners()), ...(await gates.owners())];
    const cutMs = Date.now();
    await feed.quietly(async () => {
      await Promise.all(proxies.map((proxy) => proxy.close()));
      await until('the instances to give up a call', () =>
        instances.every((each) =>
          each.logs().some(({ code, time }) => code === 'unreachable' && time > cutMs),
        ),
      );
      await Promise.all(proxies.map((proxy) => proxy.open()));
    });
    return `cut every broker off for ${Math.round((Date.now() - cutMs) / 1000)} s`;
  }

  async moveLeaders(): Promise<string> {
    const { witness } = this.rig;
    const before = new Map((await this.inSync()).map(({ name, leader }) => [name, leader]));
    await witness.ask('move-leaders');
    const moved = await until('leaders to move', async () => {
      const now = await witness.partitions();
      return now.filter(({ name, leader }) => leader !== before.get(name)).length;
    });
    return `moved the leaders of ${moved} of ${before.size} partitions`;
  }

  /** The product's own settings would take ten minutes to roll a segment. */
  async hastenCompaction(): Promise<void> {
    const settings = ['segment.ms=3000', 'min.cleanable.dirty.ratio=0.01', 'delete.retention.ms=1000'];
    const topics = (await this.rig.witness.partitions()).map(({ name }) => name.replace(/-\d+$/, ''));
    const stateTopic = new RegExp(`^${NAME}\\.(state|gate|journal|keys)\\.`);
    for (const topic of topics.filter((name) => stateTopic.test(name)))
      await this.rig.witness.ask('configure', topic, ...settings);
  }

  async restoreFromCompacted(): Promise<string> {
    const { witness, checkers, gates } = this.rig;
    let [kept, offsets] = [0, 0];
    for (const topic of TABLES.flatMap((table) => [`${NAME}.state.${table}`, `${NAME}.gate.${table}`])) {
      // Read uncommitted, only compaction can hide the record at offset 0.
      const records = await until(`${topic} to be compacted`, async () => {
        const found = await witness.read(topic, 'read_uncommitted');
        return found[0]?.offset > 0 ? found : undefined;
      });
      kept += records.length;
      offsets += records[records.length - 1].offset + 1;
    }
    for (const fleet of [checkers, gates]) {
      assert.equal(fleet.live.size, 1);
      await fleet.replace((await fleet.owners())[0]);
      this.kills[fleet.role]++;
    }
    await Promise.all([checkers.owners(), gates.owners()]);
    return `killed both roles, which restored from state compacted to ${kept} records in ${offsets} offsets`;
  }

  private async hasOpenTransaction({ role }: Fleet, tables: readonly string[]): Promise<boolean> {
    // Kafka cannot list them while a broker is down.
    const open = await this.rig.witness.ask('open-transactions').catch((): string[] => []);
    return tables.some((table) => open.includes(`${NAME}.${role}.${table}`));
  }

  private inSync() {
    return until('every replica to be in sync', async () => {
      const partitions = await this.rig.witness.partitions();
      return partitions.every(({ inSync }) => inSync === 3) ? partitions : undefined;
    });
  }

  /** Resolves when a request with this key reaches a proxy. */
  private request(apiKey: number): Promise<void> {
    return new Promise((resolve) => {
      const watcher = (seen: number) => {
        if (seen !== apiKey) return;
        this.watchers.delete(watcher);
        resolve();
      };
      this.watchers.add(watcher);
    });
  }
}
