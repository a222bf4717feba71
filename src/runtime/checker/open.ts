/** Restores a table's checker from what was last committed. */
import type { TopicInfo, Writer } from '../../bus/port.ts';
import type { Table } from '../../core/contract/table.ts';
import { Closer } from '../../core/engine/closer.ts';
import { noticeOf } from '../../core/engine/notice.ts';
import { TableEngine } from '../../core/engine/table-engine.ts';
import { Outbox } from '../outbox.ts';
import { type Checkpoint, readTableState } from '../state/checkpoint.ts';
import { CommandFeed } from '../state/commands.ts';
import { restoreKeys } from '../state/journal.ts';
import { stateTopics } from '../state/topics.ts';
import type { Context, Task } from '../task.ts';
import { Auditor } from './auditor.ts';
import { Committer } from './committer.ts';
import { Input } from './input.ts';
import { JournalWriter } from './journal-writer.ts';
import { KeyPublisher } from './key-publisher.ts';
import { ParentFeed } from './parent-feed.ts';
import { reconcile } from './reconcile.ts';
import { CheckerTask } from './task.ts';

export async function openChecker(context: Context, table: Table, writer: Writer): Promise<Task> {
  const { bus, contract, now } = context;
  const topics = stateTopics(contract, table);
  const { checkpoint, published } = await readTableState(bus, contract, table, true);
  const [info] = await bus.describe([table.topic]);
  if (!info) context.emit(missingTopic(context, table));

  const outbox = await Outbox.open(context);
  const { engine: state, broken, notices } = reconcile(contract, table, info, checkpoint);
  for (const notice of notices) outbox.publish(notice);
  const engine = new TableEngine(contract, table, state, {
    source: 'log',
    replayCommand: (start, end) => context.replayCommand(table.name, start, end),
  });
  const base = baseOf(table, info, checkpoint);
  await restoreKeys(bus, topics.journal, base.journal, engine);

  const closer = new Closer(engine, checkpoint?.closer ?? null, now());
  const publisher = table.asParent && new KeyPublisher(contract, table, outbox, info, published);
  const input = new Input(context, engine, closer, publisher, info, checkpoint?.verified ?? []);
  await input.verifyColumns();
  const place = { topic: topics.journal, topicId: base.topicId, index: base.journal, outbox };
  const journal = new JournalWriter(engine, place, broken);
  const commands = await CommandFeed.open(bus, contract, table.name, checkpoint?.commandsOffset);
  const parents = await ParentFeed.openAll(context, engine);
  const auditor = await Auditor.open(context, table, outbox, checkpoint?.audit);
  const parts = {
    context,
    engine,
    closer,
    input,
    publisher,
    journal,
    auditor,
    commands,
    parents,
    outbox,
    info,
  };
  return new CheckerTask(parts, new Committer(parts, writer, base));
}

function baseOf(table: Table, info: TopicInfo | undefined, saved: Checkpoint | undefined): Checkpoint {
  const fresh = {
    topic: table.topic,
    topicId: null,
    engine: { closedThroughMs: null, scripts: [], judge: null },
    closer: null,
    journal: { first: 0, next: 0, marks: [] },
    commandsOffset: 0,
    verified: [],
    lastVerdict: null,
    judgedContents: null,
    revisions: 0,
  };
  return { ...fresh, ...saved, ...(info && !table.static && { topic: table.topic, topicId: info.id }) };
}

function missingTopic({ contract, until }: Context, table: Table) {
  const next = until ? 'There is nothing to judge' : 'Waiting for it';
  const message = `Topic ${table.topic} does not exist. ${next}. If the name is wrong, set "topic" on the table.`;
  return noticeOf(contract, table, 'topic-missing', table.topic, message);
}
