/** The doctor's steps that only Kafka has: ACLs, and the topics that a contract writes. */
import type { Inspector, TopicSettings } from '../bus/kafka/inspector.ts';
import type { Bus } from '../bus/port.ts';
import { counted } from '../core/checks/wording.ts';
import type { Contract } from '../core/contract/contract.ts';
import { hasCode } from '../core/errors.ts';
import { formatDuration } from '../core/time/duration.ts';
import { commandTopic } from '../runtime/state/topics.ts';
import { type AdminCommands, specOf, unlessDenied } from './doctor-commands.ts';
import { type Finding, fail, failureOf, ok, orElse, skipped, warn } from './doctor-findings.ts';
import { type Grant, grantsFor, type KeptTopic, keptTopics, type Use } from './doctor-needs.ts';

/** Our batches reach 512 KiB, and a little more with their headers. */
const LEAST_MESSAGE_BYTES = 600_000;
const KAFKA_DEFAULT_MESSAGE_BYTES = 1_048_588;
const KEEP_ALL = 'retention.ms=-1,retention.bytes=-1';

export interface Site {
  readonly contract: Contract;
  readonly uses: readonly Use[];
  readonly bus: Bus;
  readonly inspector: Inspector;
  readonly admin: AdminCommands;
}

export async function examineAcls({ contract, uses, inspector, admin }: Site): Promise<Finding[]> {
  const lacking = async (grants: readonly Grant[]): Promise<Grant[]> => {
    const all = grants.map(async (grant) => ({
      ...grant,
      operations: await inspector.lacking(grant, grant.operations),
    }));
    return (await Promise.all(all)).filter(({ operations }) => operations.length > 0);
  };
  const listed = (grants: readonly Grant[]) =>
    grants.map(({ type, name, operations }) => `${operations.join(' and ')} on ${type} ${name}`).join('; ');

  const commands = uses.filter((use) => use !== 'doctor');
  const needed = grantsFor(contract, commands);
  const missing = await lacking(needed);
  if (missing.length > 0) {
    const message = `For ${commands.join(', ')}, this client lacks ${listed(missing)}. Have them granted.`;
    return [fail(message, admin.allow(missing))];
  }
  const ownGrants = grantsFor(
    contract,
    uses.filter((use) => use === 'doctor'),
  );
  const unseen = await lacking(ownGrants);
  if (unseen.length > 0) {
    const topics = counted(unseen.length, 'topic');
    return [
      warn(`The doctor may not look into ${topics}. To have them checked, grant this.`, admin.allow(unseen)),
    ];
  }
  const caveat = needed.some(({ type }) => type === 'transactional-id')
    ? ' On a transactional id it can only see Describe, which Write implies.'
    : '';
  return [ok(`This client has what is needed for ${uses.join(', ')}.${caveat}`)];
}

export async function examineKeptTopics(site: Site): Promise<Finding[]> {
  const { contract, uses, bus, inspector, admin } = site;
  const grants = grantsFor(contract, uses).filter(({ type }) => type === 'topic');
  const operationsOn = (topic: string) => grants.find(({ name }) => name === topic)?.operations ?? [];
  const topics = keptTopics(contract).filter(({ name }) => operationsOn(name).length > 0);
  const problems: Finding[] = [];
  const hidden: string[] = [];
  const forbidden: { name: string; command: string }[] = [];
  let present = 0;
  let creatable = 0;
  for (const topic of topics) {
    const { name } = topic;
    const described = await bus.describe([name]).catch(unlessDenied);
    const spec = await specOf(bus, topic);
    const isNeeded =
      operationsOn(name).includes('Write') || (name === commandTopic(contract) && uses.includes('run'));
    if (!described) hidden.push(name);
    else if (described[0]) {
      present++;
      const [has, wanted] = [described[0].partitions.length, spec?.partitions ?? 1];
      if (has < wanted) {
        const message = `Topic ${name} has ${counted(has, 'partition')}, and its input has ${wanted}. Add the rest.`;
        problems.push(fail(message, [admin.widen(name, wanted)]));
      }
      const settings = await inspector.settings(name).catch(unlessDenied);
      if (settings) problems.push(...settingProblems(topic, settings, admin));
      else hidden.push(name);
    } else if (spec && isNeeded) {
      try {
        await inspector.rehearseCreating(spec);
        creatable++;
      } catch (error) {
        if (hasCode(error, 'denied')) forbidden.push({ name, command: admin.create(spec) });
        // One wrong replication factor would otherwise be reported for every topic.
        else return [...problems, failureOf(error)];
      }
    }
  }
  if (forbidden.length > 0) {
    const names = forbidden.map(({ name }) => name).join(', ');
    const message = `These topics do not exist, and this client may not create them: ${names}. Have them made.`;
    problems.push(
      fail(
        message,
        forbidden.map(({ command }) => command),
      ),
    );
  }
  if (hidden.length > 0)
    problems.push(skipped(`This client may not see the settings of ${hidden.join(', ')}.`));
  return orElse(problems, `Its own topics: ${present} in place, and ${creatable} that it can create.`);
}

function* settingProblems(
  topic: KeptTopic,
  settings: TopicSettings,
  admin: AdminCommands,
): Generator<Finding> {
  const { name } = topic;
  const { compact, retentionMs, retentionBytes, maxMessageBytes } = settings;
  const deletes = retentionMs < Infinity || retentionBytes < Infinity;
  const when =
    retentionMs < Infinity ? `after ${formatDuration(retentionMs)}` : `past ${retentionBytes} bytes`;
  if (topic.compact && (!compact || deletes)) {
    const effect = deletes ? `loses state ${when}` : 'grows without end';
    const state = compact ? 'deletes as well as compacts' : 'is not compacted';
    yield fail(`Topic ${name} ${state}, so it ${effect}. Set cleanup.policy to compact.`, [
      admin.set(name, 'cleanup.policy=compact'),
    ]);
  } else if (!topic.compact && compact) {
    yield fail(
      `Topic ${name} is compacted, so it keeps one record for each key. Set cleanup.policy to delete.`,
      [admin.set(name, 'cleanup.policy=delete')],
    );
  } else if (topic.retentionMs === Infinity && deletes) {
    const what = topic.mirrors ? 'held rows, even those that wait for a person,' : 'the record of releases';
    yield warn(`Topic ${name} deletes ${what} ${when}. Turn its retention off.`, [admin.set(name, KEEP_ALL)]);
  }
  if (maxMessageBytes < LEAST_MESSAGE_BYTES) {
    yield fail(`Topic ${name} takes batches of only ${maxMessageBytes} bytes. Raise max.message.bytes.`, [
      admin.set(name, `max.message.bytes=${KAFKA_DEFAULT_MESSAGE_BYTES}`),
    ]);
  }
}
