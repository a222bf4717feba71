/** The graph that OpenLineage events describe: https://openlineage.io/spec/2-0-2/OpenLineage.json. */
import { z } from 'zod';
import type { Contract } from '../../core/contract/contract.ts';
import { SentinelError } from '../../core/errors.ts';
import type { Edge } from '../../core/lineage/graph.ts';
import type { FoundNode, Fragment } from '../../core/lineage/merge.ts';
import { iso } from '../../core/time/duration.ts';
import { filesAt, valuesIn } from '../event-files.ts';
import { tablesByTopic } from '../topics.ts';
import { PRODUCER } from './facets.ts';

const facets = z.object({
  ownership: z.object({ owners: z.array(z.object({ name: z.string() })).nullish() }).nullish(),
  lifecycleStateChange: z.object({ lifecycleStateChange: z.string().optional() }).nullish(),
});
const named = z.object({ namespace: z.string(), name: z.string().min(1), facets: facets.nullish() });
const eventSchema = z
  .object({
    // Some producers leave out the zone, and mean UTC.
    eventTime: z.iso
      .datetime({ offset: true, local: true })
      .transform((text) => Date.parse(/T.*[Z+-]/.test(text) ? text : `${text}Z`)),
    eventType: z.string().nullish(),
    producer: z.string().optional(),
    run: z.object({ runId: z.string() }).nullish(),
    job: named.nullish(),
    dataset: named.nullish(),
    inputs: z.array(named).nullish(),
    outputs: z.array(named).nullish(),
  })
  .refine(({ job, dataset }) => job ?? dataset, 'it has neither "job" nor "dataset"');

const STATED = 'stated at ';

type Named = z.output<typeof named>;

/** A run's events each add to what is known of it. */
interface Run {
  atMs: number;
  completedMs?: number;
  readonly inputs: Set<string>;
  readonly outputs: Set<string>;
}

interface Seen extends Pick<Named, 'namespace' | 'name'> {
  readonly kind: 'job' | 'table';
  owner?: string;
  ownerMs: number;
  droppedMs: number;
  changedMs: number;
  readonly runs: Map<string, Run>;
}

export async function readOpenLineage(contract: Contract, signal?: AbortSignal): Promise<Fragment> {
  const history = new History();
  for (const path of contract.catalogs.openlineage?.events ?? []) {
    for (const file of await filesAt(contract.resolvePath(path))) {
      for await (const { value, where } of valuesIn(file)) {
        signal?.throwIfAborted();
        const { data, error } = eventSchema.safeParse(value);
        if (error) {
          const [{ path, message }] = error.issues;
          const fault = [path.join('.'), message].filter(Boolean).join(': ');
          throw new SentinelError(
            'file',
            `${where} is not an OpenLineage event (${fault}). Correct or remove it.`,
          );
        }
        if (data.producer !== PRODUCER) history.add(data);
      }
    }
  }
  return history.fragment(contract);
}

/** The same in any order of events. */
class History {
  private readonly seen = new Map<string, Seen>();

  add({
    eventTime: atMs,
    eventType,
    run,
    job,
    dataset,
    inputs,
    outputs,
  }: z.output<typeof eventSchema>): void {
    if (dataset) this.note(dataset, 'table', atMs);
    if (!job) return;
    const { runs } = this.note(job, 'job', atMs)[1];
    // An event with no run states the job's lineage, and changes no data.
    const key = run?.runId ?? `${STATED}${atMs}`;
    const known = runs.get(key) ?? { atMs, inputs: new Set<string>(), outputs: new Set<string>() };
    runs.set(key, known);
    known.atMs = Math.max(known.atMs, atMs);
    if (!run || eventType === 'COMPLETE') known.completedMs = atMs;
    for (const input of inputs ?? []) known.inputs.add(this.note(input, 'table', atMs)[0]);
    for (const output of outputs ?? []) {
      const [id] = this.note(output, 'table', atMs);
      if (!isDrop(output)) known.outputs.add(id);
    }
  }

  fragment(contract: Contract): Fragment {
    const edges: Edge[] = [];
    for (const [id, { runs }] of this.seen) {
      for (const [key, { completedMs = -Infinity, outputs }] of runs) {
        for (const output of key.startsWith(STATED) ? [] : outputs) {
          const table = this.seen.get(output);
          if (table) table.changedMs = Math.max(table.changedMs, completedMs);
        }
      }
      const { inputs = [], outputs = [] } = currentRun([...runs.values()]) ?? {};
      for (const from of inputs) edges.push({ from, to: id });
      for (const to of outputs) edges.push({ from: id, to });
    }
    const topics = tablesByTopic(contract);
    const ours = contract.catalogs.openlineage?.namespace;
    const nodes = [...this.seen]
      .filter(([, { droppedMs, changedMs }]) => droppedMs <= changedMs)
      .map(([id, { namespace, name, kind, owner, changedMs }]): FoundNode => {
        const isTopic = kind === 'table' && (ours ? namespace === ours : /^kafka(:|$)/.test(namespace));
        const changedAt = changedMs > -Infinity ? iso(changedMs) : undefined;
        const longNames = [`${namespace}/${name}`];
        return { id, name, longNames, kind, owner, changedAt, is: isTopic ? topics.get(name) : undefined };
      });
    return { source: 'openlineage', nodes, edges };
  }

  private note(given: Named, kind: Seen['kind'], atMs: number): [string, Seen] {
    const { namespace, name, facets } = given;
    const id = `${kind}:${namespace}/${name}`;
    const never = { ownerMs: -Infinity, droppedMs: -Infinity, changedMs: -Infinity };
    const seen: Seen = this.seen.get(id) ?? { namespace, name, kind, ...never, runs: new Map() };
    this.seen.set(id, seen);
    const owner = facets?.ownership?.owners?.[0]?.name;
    if (owner && atMs > seen.ownerMs) Object.assign(seen, { owner, ownerMs: atMs });
    if (isDrop(given)) seen.droppedMs = Math.max(seen.droppedMs, atMs);
    return [id, seen];
  }
}

function isDrop({ facets }: Named): boolean {
  return facets?.lifecycleStateChange?.lifecycleStateChange === 'DROP';
}

/** Edges that only earlier runs had are gone. A run that has not completed may not have named all of its own. */
function currentRun(runs: readonly Run[]): Run | undefined {
  return runs
    .filter(({ inputs, outputs }) => inputs.size + outputs.size > 0)
    .sort((a, b) => +(a.completedMs !== undefined) - +(b.completedMs !== undefined) || a.atMs - b.atMs)
    .at(-1);
}
