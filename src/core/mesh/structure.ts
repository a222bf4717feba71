/** What the graph says about a model's feeds. */
import { suggest } from '../contract/values.ts';
import { SentinelError } from '../errors.ts';
import type { Lineage } from '../lineage/graph.ts';

export interface Group {
  readonly name: string;
  readonly feeds: readonly number[];
}

export interface Structure {
  /** By feed: those that it is made from, at any depth. */
  readonly ancestors: readonly (readonly number[])[];
  /** Every feed is in exactly one. */
  readonly groups: readonly Group[];
}

const sourcesOf = (graph: Lineage, name: string) =>
  graph.upstream(name).filter(({ distance }) => distance === 1);

/** The nearest tables and models above it, or with `deep`, all of them. A lone feature view is looked through. */
export function feedsOf(graph: Lineage, model: string, deep = false): string[] {
  if (deep) return graph.upstream(model).flatMap(({ name, kind }) => (kind === 'job' ? [] : [name]));
  const feeds = new Set<string>();
  const passed = new Set([model]);
  for (const reader of passed)
    for (const { name, kind } of sourcesOf(graph, reader)) (kind === 'job' ? passed : feeds).add(name);
  const behind = feeds.size === 1 ? feedsOf(graph, [...feeds][0]) : [];
  return behind.length > 1 ? behind : [...feeds];
}

/** With no groups given, feeds that one job writes form a group. */
export function structureOf(
  feeds: readonly string[],
  graph?: Lineage,
  given?: Readonly<Record<string, readonly string[]>>,
): Structure {
  const ancestors = feeds.map((feed) =>
    (graph?.upstream(feed) ?? []).map(({ name }) => feeds.indexOf(name)).filter((at) => at >= 0),
  );
  const groupOf = new Map<string, string>();
  for (const [group, members] of Object.entries(given ?? {})) {
    for (const member of members) {
      if (!feeds.includes(member))
        throw new SentinelError('usage', `Group ${group}: "${member}" is no feed. ${suggest(member, feeds)}`);
      if (groupOf.has(member))
        throw new SentinelError('usage', `"${member}" is grouped twice. Put each feed in one group.`);
      groupOf.set(member, group);
    }
  }
  const writerOf = (feed: string): string | undefined =>
    graph && !given ? sourcesOf(graph, feed).find(({ kind }) => kind === 'job')?.name : undefined;
  const names = feeds.map((feed) => groupOf.get(feed) ?? writerOf(feed) ?? feed);
  const groups = [...new Set(names)].map((name) => ({
    name,
    feeds: names.flatMap((each, feed) => (each === name ? [feed] : [])),
  }));
  return { ancestors, groups };
}

export const isOrdered = ({ ancestors }: Structure): boolean => ancestors.some((list) => list.length > 0);
export const isGrouped = ({ groups }: Structure): boolean => groups.some(({ feeds }) => feeds.length > 1);
