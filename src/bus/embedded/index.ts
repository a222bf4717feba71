/** The bus on a folder that the processes of one machine share. See docs/embedded-log.md. */
import type {
  Bus,
  Fetched,
  FetchOptions,
  GroupOptions,
  Membership,
  Position,
  TopicInfo,
  TopicSpec,
  Write,
  Writer,
} from '../port.ts';
import { Appender } from './appender.ts';
import { explain } from './disk.ts';
import { openFolder } from './folder.ts';
import { GroupMember, liveMembers } from './membership.ts';
import { readPartition } from './segment-reader.ts';
import { Store, type Transaction } from './store.ts';
import { createTopics, existingTopic, trimBefore, withPartitions } from './topics.ts';
import { FencedWriter } from './writer.ts';

export interface EmbeddedLog extends Bus {
  /** Moves the partition's start up to the offset, and frees the segments that lie wholly before it. */
  deleteBefore(position: Position): Promise<void>;
  /** Also forgets the offsets that groups have committed for it. */
  deleteTopic(name: string): Promise<void>;
  addPartitions(topic: string, total: number): Promise<void>;
}

export interface EmbeddedOptions {
  /** Flush to the disk before a write returns. Default true; without it, a power cut can ruin the log. */
  readonly sync?: boolean;
}

/** Creates the folder if it is missing. */
export async function openEmbeddedLog(folder: string, options: EmbeddedOptions = {}): Promise<EmbeddedLog> {
  let store: Store | undefined;
  try {
    store = new Store(openFolder(folder, options.sync ?? true));
    store.current();
    return new FolderLog(store);
  } catch (error) {
    await store?.close();
    throw explain(error, folder);
  }
}

class FolderLog implements EmbeddedLog {
  private readonly appender: Appender;
  private readonly memberships = new Set<Membership>();

  constructor(private readonly store: Store) {
    this.appender = new Appender(store);
  }

  async ensureTopics(topics: readonly TopicSpec[]): Promise<void> {
    if (createTopics(this.store.current(), topics).length === 0) return;
    await this.transact((state) => createTopics(state, topics));
  }

  async describe(topics: readonly string[]): Promise<(TopicInfo | undefined)[]> {
    await this.store.breathe();
    const state = this.store.current();
    return topics.map((name) => {
      const topic = state.topics.get(name);
      if (!topic) return undefined;
      const partitions = topic.partitions.map(({ start, end }) => ({ start, end, highWatermark: end }));
      return { id: topic.id, partitions };
    });
  }

  async topicNames(): Promise<string[]> {
    return [...this.store.current().topics.keys()];
  }

  async isCompacted(topic: string): Promise<boolean> {
    return existingTopic(this.store.current(), topic).compact;
  }

  async retentionMs(topic: string): Promise<number> {
    return existingTopic(this.store.current(), topic).retentionMs ?? Infinity;
  }

  async fetch(positions: readonly Position[], options: FetchOptions): Promise<Fetched[]> {
    const { store } = this;
    const deadlineMs = performance.now() + options.waitMs;
    await store.breathe();
    for (;;) {
      const results = store.read((state) =>
        positions.map((at) => readPartition(store.files, state.partition(at), at.offset, options)),
      );
      if (results.some(({ next, outOfRange }, at) => outOfRange || next > positions[at].offset))
        return results;
      if (!(await store.changesBy(deadlineMs, options.signal))) return results;
    }
  }

  append(writes: readonly Write[]): Promise<void> {
    return this.appender.append(writes);
  }

  async openWriter(id: string): Promise<Writer> {
    const ticket = await this.transact((_, ticket) => [{ type: 'writer', id, ticket }]);
    return new FencedWriter(this.appender, id, ticket);
  }

  async join(options: GroupOptions): Promise<Membership> {
    const member: GroupMember = new GroupMember(this.store, options, () => this.memberships.delete(member));
    this.memberships.add(member);
    await member.start();
    return member;
  }

  async members(group: string): Promise<number> {
    return this.store.read((state) => liveMembers(this.store, state, group).length);
  }

  async committed(group: string): Promise<Position[]> {
    return this.store.current().committed(group);
  }

  async deleteBefore(position: Position): Promise<void> {
    await this.transact((state) => trimBefore(state, position));
  }

  async deleteTopic(name: string): Promise<void> {
    await this.transact((state) => [{ type: 'deleteTopic', name: existingTopic(state, name).name }]);
  }

  async addPartitions(topic: string, total: number): Promise<void> {
    await this.transact((state) => [withPartitions(existingTopic(state, topic), total)]);
  }

  async close(): Promise<void> {
    // A member that cannot write its leaving is dropped by the others.
    await Promise.allSettled([...this.memberships].map((member) => member.leave()));
    await this.store.close();
  }

  private transact(transaction: Transaction): Promise<number> {
    return this.store.inTurn(() => this.store.transact(transaction));
  }
}
