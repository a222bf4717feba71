/** Features that are made from data which a prediction at the cutoff could not have had. */
import { matchesAny } from '../contract/notify.ts';
import type { Lineage, LineageNode } from './graph.ts';

export interface LateSource {
  name: string;
  changedAt: string;
  /** Edges to the feature. 0 for a feature that is its own source. */
  distance: number;
  /** It or the feature is on the allow-list. */
  allowed: boolean;
}

export interface FeatureLeakage {
  type: 'feature';
  feature: string;
  leaks: boolean;
  /** What changed after the cutoff, nearest first. */
  late: LateSource[];
  /** Sources whose time is not known. They are not leakage. */
  unknown: string[];
}

export interface LeakageRule {
  readonly cutoffMs: number;
  readonly allow: readonly string[];
  /** Times that replace the graph's. */
  readonly changed?: ReadonlyMap<string, string>;
}

/** Those of a model or job are what it reads, seen through any jobs. Any other node is itself a feature. */
export function featuresOf(graph: Lineage, { name, kind }: LineageNode): string[] {
  if (kind !== 'model' && kind !== 'job') return [name];
  const isJob = (each: string): boolean => graph.nodes.get(each)?.kind === 'job';
  const seen = new Set(graph.sources(name));
  for (const each of seen) if (isJob(each)) for (const source of graph.sources(each)) seen.add(source);
  return [...seen].filter((each) => !isJob(each)).sort();
}

export function leakageOf(
  graph: Lineage,
  feature: string,
  { cutoffMs, allow, changed }: LeakageRule,
): FeatureLeakage {
  const upstream = graph.upstream(feature);
  const self = graph.nodes.get(feature);
  // When a derived feature was computed says nothing of what it knows. A raw one has only its own time.
  const sources = upstream.length === 0 && self ? [{ ...self, distance: 0 }] : upstream;
  const late: LateSource[] = [];
  const unknown: string[] = [];
  for (const { name, kind, distance, changedAt: known } of sources) {
    const changedAt = changed?.get(name) ?? known;
    if (changedAt === undefined) {
      if (kind !== 'job') unknown.push(name);
    } else if (Date.parse(changedAt) > cutoffMs) {
      late.push({
        name,
        changedAt,
        distance,
        allowed: matchesAny(allow, name) || matchesAny(allow, feature),
      });
    }
  }
  return { type: 'feature', feature, leaks: late.some(({ allowed }) => !allowed), late, unknown };
}
