import { setTimeout as delay } from 'node:timers/promises';
import type { Bus, Membership } from '../../src/bus/port.ts';
import type { Ending, MemoryLog } from './memory-log.ts';

/** One connection. `ending` says how its next commit ends. */
export function connect(log: MemoryLog, ending: () => Ending = () => 'prompt'): Bus {
  const memberships: Membership[] = [];
  return {
    async ensureTopics(specs) {
      for (const spec of specs) log.create(spec);
    },
    describe: async (topics) =>
      topics.map((id) => {
        const partitions = log.topics.get(id)?.partitions.map(({ range }) => range);
        return partitions && { id, partitions };
      }),
    topicNames: async () => [...log.topics.keys()],
    isCompacted: async (topic) => log.topics.get(topic)?.spec.compact ?? false,
    retentionMs: async (topic) => log.topics.get(topic)?.spec.retentionMs ?? Infinity,
    async fetch(positions, { maxBytes, waitMs, signal }) {
      for (let waitedMs = 0; ; waitedMs += await delay(5, 5)) {
        const results = positions.map((position) => log.read(position, maxBytes));
        const news = results.some(({ next, outOfRange }, at) => outOfRange || next > positions[at].offset);
        if (news || waitedMs >= waitMs || signal?.aborted) return results;
      }
    },
    append: async (writes) => log.append(writes),
    async openWriter(id) {
      const epoch = log.fence(id);
      let failure: unknown;
      return {
        async commit(writes, offsets) {
          if (failure) throw failure;
          try {
            log.commit(id, epoch, writes, offsets, ending());
          } catch (error) {
            failure = error;
            throw error;
          }
        },
        close: async () => {},
      };
    },
    async join({ group, units }) {
      const id = String(log.version);
      log.regroup(group, (members) => [...members, { id, units: units.map((unit) => unit.id), owned: [] }]);
      const assigned = () => new Set(log.groups.get(group)?.find((member) => member.id === id)?.owned);
      const membership: Membership = {
        assigned,
        confirm: async (unit) => assigned().has(unit),
        leave: async () => log.regroup(group, (members) => members.filter((member) => member.id !== id)),
      };
      memberships.push(membership);
      return membership;
    },
    members: async (group) => log.groups.get(group)?.length ?? 0,
    committed: async (group) => [...(log.offsets.get(group)?.values() ?? [])],
    async close() {
      await Promise.all(memberships.splice(0).map((membership) => membership.leave()));
    },
  };
}
