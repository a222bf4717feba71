import type { Bus, Position } from '../port.ts';
import { Appender } from './appender.ts';
import { Cluster, type KafkaOptions } from './cluster.ts';
import { Fetcher } from './fetcher.ts';
import type { Call } from './link.ts';
import { GroupMember } from './membership.ts';
import { describeTopics, ensureTopics, isCompacted, retentionMs, topicNames } from './topics.ts';
import { openWriter } from './writer.ts';

export type { KafkaOptions };

/** Throws `unreachable` within about ten seconds when no broker answers. */
export async function connectKafka(options: KafkaOptions): Promise<Bus> {
  const cluster = new Cluster(options);
  await cluster.connect().catch((error) => {
    cluster.close();
    throw error;
  });
  const fetcher = new Fetcher(cluster);
  const appender = new Appender(cluster);
  const members = new Set<GroupMember>();

  const askAbout = <Answer>(group: string, call: Call<Answer>) =>
    cluster.retry(`describe group ${group}`, () =>
      cluster.askCoordinator('group', group, call, { work: 'admin' }),
    );

  return {
    ensureTopics: (topics) => ensureTopics(cluster, topics),
    describe: (topics) => describeTopics(cluster, topics),
    topicNames: () => topicNames(cluster),
    isCompacted: (topic) => isCompacted(cluster, topic),
    retentionMs: (topic) => retentionMs(cluster, topic),
    fetch: (positions, limits) => fetcher.fetch(positions, limits),
    append: (writes) => appender.append(writes),
    openWriter: (id) => openWriter(cluster, id),

    async join(group) {
      const member = new GroupMember(cluster, group);
      members.add(member);
      await member.start().catch(async (error) => {
        await member.leave();
        throw error;
      });
      return member;
    },

    async members(group) {
      const { groups } = await askAbout(group, (broker) => broker.describeGroups({ groupIds: [group] }));
      return groups[0].members.length;
    },

    async committed(group): Promise<Position[]> {
      // kafkajs sends an empty list as null, which means every topic.
      const { responses } = await askAbout(group, (broker) =>
        broker.offsetFetch({ groupId: group, topics: [] }),
      );
      return responses
        .flatMap(({ topic, partitions }) =>
          partitions.map(({ partition, offset }) => ({ topic, partition, offset: Number(offset) })),
        )
        .filter((position) => position.offset >= 0);
    },

    async close() {
      await Promise.all(Array.from(members, (member) => member.leave()));
      cluster.close();
    },
  };
}
