/** The topics and ACLs that each command needs for a contract. docs/clusters.md says the same in words. */
import { checker } from '../../consumers/checker.ts';
import { gate } from '../../consumers/gate.ts';
import type { Operation, Resource } from '../bus/kafka/inspector.ts';
import type { TopicSpec } from '../bus/port.ts';
import type { Contract } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { suggest } from '../core/contract/values.ts';
import { SentinelError } from '../core/errors.ts';
import {
  auditTopics,
  commandTopic,
  gatedTopics,
  onCallTopics,
  ownTopics,
  pagerGroup,
  releasesTopic,
  standingTopic,
  stateTopics,
} from '../runtime/state/topics.ts';

/** The commands, with `revise` for `replay --revise`. `release` covers `resume`, `rollback` and `audit seal`. */
const USES = [
  'run',
  'status',
  'replay',
  'revise',
  'release',
  'audit',
  'follow',
  'pager',
  'silence',
  'digest',
  'serve',
  'publish',
  'produce',
  'backtest',
  'drill',
  'mesh',
  'doctor',
] as const;
export type Use = (typeof USES)[number];

export interface Grant extends Resource {
  readonly operations: readonly Operation[];
}

export function checkUses(uses: readonly string[] = ['run', 'doctor']): Use[] {
  return uses.map((text) => {
    const use = USES.find((each) => each === text);
    if (use) return use;
    throw new SentinelError('usage', `--for does not know "${text}". ${suggest(text, USES)}`);
  });
}

/** One for each resource, without what another operation implies. */
export function grantsFor(contract: Contract, uses: readonly Use[]): Grant[] {
  const needs = needsOf(contract);
  const merged = new Map<string, Grant>();
  for (const grant of uses.flatMap((use) => needs[use])) {
    const key = `${grant.type} ${grant.name}`;
    const all = new Set([...(merged.get(key)?.operations ?? []), ...grant.operations]);
    if (all.has('Read') || all.has('Write')) all.delete('Describe');
    merged.set(key, { ...grant, operations: [...all].sort() });
  }
  return [...merged.values()];
}

function needsOf(contract: Contract): Record<Use, Grant[]> {
  const on =
    (type: Resource['type']) =>
    (names: readonly string[], ...operations: Operation[]): Grant[] =>
      names.map((name) => ({ type, name, operations }));
  const [topics, groups, writers] = [on('topic'), on('group'), on('transactional-id')];

  const tables = [...contract.tables.values()];
  const gated = tables.filter((table) => table.gate);
  const windowed = tables.filter((table) => !table.static);
  const inputs = (some: readonly Table[]) => some.map(({ topic }) => topic);
  const kept = (kind: keyof ReturnType<typeof stateTopics>, some: readonly Table[]) =>
    some.map((table) => stateTopics(contract, table)[kind]);
  const [clean, held] = (['clean', 'quarantine'] as const).map((kind) =>
    gated.map((table) => gatedTopics(table)[kind]),
  );
  const { verdicts, alert, quarantine, notices, schemas } = contract.topics;
  const events = [verdicts, alert, quarantine, notices];
  const { heartbeats, pager, silences } = onCallTopics(contract);
  const digest = topics([verdicts, notices, ...kept('state', tables), ...kept('gate', gated)], 'Read');
  const commands = [commandTopic(contract)];
  const parents = tables.filter((table) => table.asParent);
  const history = [...kept('journal', windowed), ...kept('keys', parents)];
  const roles = [checker, gate].filter(({ covers }) => tables.some(covers));
  const writerIds = (role: string, some: readonly Table[]) =>
    writers(
      some.map(({ name }) => `${contract.name}.${role}.${name}`),
      'Write',
    );

  const readRows = topics([...inputs(tables), schemas], 'Read');
  const eventSchemas = topics(contract.events === 'avro' && !contract.registry ? [schemas] : [], 'Write');
  const run = [
    ...readRows,
    ...eventSchemas,
    ...topics(events, 'Write'),
    ...topics(commands, 'Read'),
    ...topics([...kept('state', tables), ...history, ...kept('gate', gated), ...held], 'Read', 'Write'),
    ...topics([...clean, heartbeats], 'Write'),
    ...topics([...auditTopics(contract), standingTopic(contract)], 'Write'),
    ...topics([releasesTopic(contract)], 'Read'),
    ...groups(
      roles.map(({ group }) => group(contract)),
      'Read',
    ),
    ...roles.flatMap(({ name, covers }) => writerIds(name, tables.filter(covers))),
  ];
  const replay = [...readRows, ...topics([...kept('state', windowed), ...history], 'Read')];
  const storesSchemas = tables.some(
    ({ framing, schemaFile }) =>
      framing === 'single-object' || (framing === 'auto' && !contract.registry && !schemaFile),
  );
  return {
    run,
    replay,
    backtest: readRows,
    drill: readRows,
    mesh: [
      ...readRows,
      ...eventSchemas,
      ...topics(events, 'Describe'),
      ...topics([verdicts], 'Read'),
      ...topics([notices], 'Write'),
    ],
    status: [
      ...topics(inputs(tables), 'Describe'),
      ...topics([...inputs(gated), ...kept('state', tables), ...kept('gate', gated)], 'Read'),
      ...groups([checker.group(contract)], 'Describe'),
    ],
    revise: [
      ...replay,
      ...eventSchemas,
      ...topics(events, 'Describe'),
      ...topics([verdicts], 'Read', 'Write'),
      ...topics(commands, 'Write'),
      ...writerIds('revise', windowed),
    ],
    // With no instance running, it does the work itself.
    release: [
      ...run,
      ...topics(commands, 'Write'),
      ...topics([...clean, ...kept('gate', tables), ...kept('audit', tables)], 'Read'),
    ],
    audit: topics([...kept('state', tables), ...kept('audit', tables), releasesTopic(contract)], 'Read'),
    publish: topics([verdicts], 'Read'),
    follow: topics([standingTopic(contract)], 'Read'),
    pager: [
      ...digest,
      ...topics([alert, heartbeats, silences], 'Read'),
      ...topics([pager], 'Read', 'Write'),
      ...groups([pagerGroup(contract)], 'Read'),
      ...writers([pagerGroup(contract)], 'Write'),
    ],
    silence: topics([silences], 'Read', 'Write'),
    digest,
    serve: [
      ...digest,
      ...topics([alert, heartbeats, silences], 'Read'),
      ...groups([checker.group(contract)], 'Describe'),
    ],
    produce: [
      ...topics(inputs(tables), 'Write'),
      ...topics(inputs(tables.filter(({ schedule }) => schedule)), 'DescribeConfigs'),
      ...topics(storesSchemas ? [schemas] : [], 'Read', 'Write'),
    ],
    doctor: [
      ...readRows,
      ...topics(
        [...inputs(tables), ...keptTopics(contract).map(({ name }) => name)],
        'Describe',
        'DescribeConfigs',
      ),
    ],
  };
}

export interface KeptTopic extends TopicSpec {
  /** The input topic whose partitions it mirrors, and whose retention too unless it has its own. */
  readonly mirrors?: string;
}

/** Every topic that a contract writes, apart from its inputs. */
export function keptTopics(contract: Contract): KeptTopic[] {
  const gated = [...contract.tables.values()].filter((table) => table.gate);
  const { pager, silences } = onCallTopics(contract);
  const paging = contract.paging.routes.length > 0 ? [pager, silences] : [];
  return [
    ...ownTopics(contract),
    ...paging.map((name) => ({ name, partitions: 1, compact: true })),
    { name: contract.topics.schemas, partitions: 1, compact: true },
    ...gated.flatMap((table) => [
      { name: gatedTopics(table).clean, mirrors: table.topic },
      { name: gatedTopics(table).quarantine, mirrors: table.topic, retentionMs: Infinity },
    ]),
  ];
}
