/** Publishes new revisions of verdicts. The old ones stay on the topic. */
import { isDeepStrictEqual } from 'node:util';
import type { Table } from '../../core/contract/table.ts';
import { verdictId } from '../../core/engine/judge.ts';
import type { Verdict } from '../../core/events.ts';
import { thisProcess } from '../audit/who.ts';
import { decodeEvent } from '../event-format.ts';
import { Outbox } from '../outbox.ts';
import { recordsToEnd } from '../read.ts';
import { commandOf } from '../state/commands.ts';
import { commandTopic } from '../state/topics.ts';
import type { Context } from '../task.ts';

export function sameJudgement(a: Verdict, b: Verdict): boolean {
  // As JSON would store them, whatever the order of their fields.
  const content = ({ id, name, revision, ...rest }: Verdict): unknown => JSON.parse(JSON.stringify(rest));
  return isDeepStrictEqual(content(a), content(b));
}

/** Returns each window's standing verdict: a new revision where the judgement has changed. */
export async function publishRevisions(
  context: Context,
  table: Table,
  live: readonly Verdict[],
  revised: readonly Verdict[],
): Promise<{ standing: Verdict[]; published: number }> {
  const { bus, contract } = context;
  // Fencing first means that two revisers cannot both publish the same number.
  const writer = await bus.openWriter(`${contract.name}.revise.${table.name}`);
  try {
    const latest = await latestRevisions(context, table, live);
    const outbox = await Outbox.open(context);
    const standing = revised.map((verdict) => {
      const before = latest.get(verdict.start);
      if (before && sameJudgement(before, verdict)) return before;
      const revision = (before?.revision ?? 0) + 1;
      const next = {
        ...verdict,
        id: verdictId(contract.name, table.name, verdict.start, revision),
        revision,
      };
      outbox.publish(next);
      const asked = { table: table.name, who: thisProcess(), why: 'replay --revise' };
      const command = commandOf({ ...asked, action: 'revise', verdict: next }, context.now());
      outbox.put(commandTopic(contract), 0, table.name, Buffer.from(JSON.stringify(command)));
      return next;
    });
    const { writes, events } = outbox.take();
    if (events.length > 0) await writer.commit(writes);
    return { standing, published: events.length };
  } finally {
    await writer.close();
  }
}

async function latestRevisions(
  { bus, contract }: Context,
  table: Table,
  live: readonly Verdict[],
): Promise<Map<string, Verdict>> {
  const latest = new Map(live.map((verdict) => [verdict.start, verdict]));
  const topic = contract.topics.verdicts;
  const [info] = await bus.describe([topic]);
  for (const partition of info?.partitions.keys() ?? []) {
    for await (const record of recordsToEnd(bus, { topic, partition, offset: 0 }, true)) {
      const id = String(record.headers.find(([name]) => name === 'ce_id')?.[1]);
      if (!id.startsWith(`${contract.name}/${table.name}/`) || !/\/r\d+$/.test(id)) continue;
      const verdict = decodeEvent(record) as Verdict;
      if (verdict.revision > (latest.get(verdict.start)?.revision ?? -1)) latest.set(verdict.start, verdict);
    }
  }
  return latest;
}
