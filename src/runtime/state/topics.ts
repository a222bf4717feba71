/** The names of everything that a contract keeps on the bus. */
import type { TopicSpec } from '../../bus/port.ts';
import type { Contract } from '../../core/contract/contract.ts';
import type { Table } from '../../core/contract/table.ts';

/** Matches each name below that starts with a contract's, and captures that. */
export const OWN_TOPIC =
  /^(.+?)\.((commands|heartbeats|pager|silences|releases|standing)$|(state|journal|keys|gate|audit)\.)/;

export function stateTopics({ name }: Contract, table: Table) {
  return {
    /** The latest checkpoint. */
    state: `${name}.state.${table.name}`,
    /** What was decided and judged, with the windows' fingerprints. */
    journal: `${name}.journal.${table.name}`,
    /** A parent's keys and progress. */
    keys: `${name}.keys.${table.name}`,
    gate: `${name}.gate.${table.name}`,
    /** The hash chain, in plain JSON. */
    audit: `${name}.audit.${table.name}`,
  };
}

export function commandTopic({ name }: Contract): string {
  return `${name}.commands`;
}

/** All three are compacted. The checker writes the first, and the pager and its commands the others. */
export function onCallTopics({ name }: Contract) {
  return { heartbeats: `${name}.heartbeats`, pager: `${name}.pager`, silences: `${name}.silences` };
}

/** Every table's signed manifests. They are kept apart from the chains, so that a cut tail shows. */
export function releasesTopic({ name }: Contract): string {
  return `${name}.releases`;
}

/** Compacted: each table's trusted release and the actions in force. */
export function standingTopic({ name }: Contract): string {
  return `${name}.standing`;
}

/** The chains, the copies that cards ask for, and the manifests. */
export function auditTopics(contract: Contract): string[] {
  const chains = [...contract.tables.values()].flatMap((table) => [
    stateTopics(contract, table).audit,
    ...(table.policy?.auditTopics ?? []),
  ]);
  return [...new Set(chains), releasesTopic(contract)];
}

export function gatedTopics({ topic }: Table) {
  return { clean: `${topic}.clean`, quarantine: `${topic}.quarantine` };
}

/** What the checker and the gate write, apart from gated rows. */
export function ownTopics(contract: Contract): TopicSpec[] {
  const { verdicts, alert, quarantine, notices } = contract.topics;
  const state = [...contract.tables.values()].flatMap((table) => {
    const { state, journal, keys, gate } = stateTopics(contract, table);
    return [
      state,
      ...(table.static ? [] : [journal]),
      ...(table.asParent ? [keys] : []),
      ...(table.gate ? [gate] : []),
    ];
  });
  return [
    ...[...new Set([verdicts, alert, quarantine, notices])].map((name) => ({ name, partitions: 1 })),
    { name: commandTopic(contract), partitions: 1, retentionMs: Infinity },
    ...auditTopics(contract).map((name) => ({ name, partitions: 1, retentionMs: Infinity })),
    { name: standingTopic(contract), partitions: 1, compact: true },
    ...[...state, onCallTopics(contract).heartbeats].map((name) => ({ name, partitions: 1, compact: true })),
  ];
}

/** What the pager reads all the time, or writes. */
export function pagerTopics(contract: Contract): TopicSpec[] {
  const own = Object.values(onCallTopics(contract)).map((name) => ({ name, partitions: 1, compact: true }));
  return [{ name: contract.topics.alert, partitions: 1 }, ...own];
}

/** Also the pager's transactional id. */
export function pagerGroup({ name }: Contract): string {
  return `${name}.pager`;
}
