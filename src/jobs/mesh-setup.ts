/** What both mesh commands start from, and how they end. */
import { existsSync } from 'node:fs';
import { buildContract, type Contract } from '../core/contract/contract.ts';
import type { Lineage } from '../core/lineage/graph.ts';
import { nodeOf, unknownName } from '../core/lineage/names.ts';
import type { Certificate, Explanation } from '../core/mesh/results.ts';
import { feedsOf } from '../core/mesh/structure.ts';
import { Zone } from '../core/time/zone.ts';
import { loadLineage } from '../lineage/load.ts';
import { recordOnNode } from '../lineage/record.ts';
import { Memory } from '../mesh/memory.ts';
import { openModel } from '../mesh/model.ts';
import { Scorer } from '../mesh/scorer.ts';
import { checkOptions, durationOf, type MeshOptions, usage } from './mesh-options.ts';
import { brokersOf, folderOf, loadContract } from './workspace.ts';

/** A timer takes no more. */
const LONGEST_TIMEOUT_MS = 2 ** 31 - 1;

export interface Setup {
  /** The user's, or one made for the files. */
  readonly contract?: Contract;
  /** Only with the user's contract. */
  readonly graph?: Lineage;
  readonly zone: Zone;
  readonly model?: string;
  readonly feeds: readonly string[];
  /** Absent if no model was given. */
  readonly scorer?: Scorer;
  /** Only for a named model. */
  readonly memory?: Memory;
}

export async function setUp(options: MeshOptions, mostFeeds: number): Promise<Setup> {
  checkOptions(options);
  const { signal, onProgress, log } = options;
  const folder = folderOf(options);
  const contract = await contractOf(options);
  const graph =
    contract && options.contract ? await loadLineage(contract, { folder, log, signal }) : undefined;
  const model = graph && options.model !== undefined ? nodeOf(graph, options.model).name : options.model;
  const feeds =
    options.feeds ?? (graph && model !== undefined ? feedsOf(graph, model, options.deep) : undefined);
  if (!feeds)
    throw usage('No feeds were given. List them with --feeds a,b,c, or name a --model of the contract (-c).');
  if (feeds.length === 0)
    throw usage(`${model} reads nothing in the lineage. Give it "reads", or list --feeds.`);
  if (feeds.length > mostFeeds)
    throw usage(`There are ${feeds.length} feeds, and the limit is ${mostFeeds}. List fewer with --feeds.`);
  // A model that scores may know feeds that the graph does not, such as columns. It would also ignore a misspelt one.
  if (graph && model !== undefined && options.label === undefined) {
    const stray = feeds.find((feed) => !graph.nodes.has(feed));
    if (stray !== undefined)
      log?.warn(`Check --feeds: the lineage has ${unknownName(stray, [...graph.nodes.keys()])}`);
  }

  const timeoutMs = Math.min(durationOf('timeout', options.timeout ?? '60s'), LONGEST_TIMEOUT_MS);
  const opened = await openModel(options, options.label === undefined ? 'score' : 'predict', {
    timeoutMs,
    signal,
  });
  return {
    contract,
    graph,
    zone: [...(contract?.tables.values() ?? [])][0]?.zone ?? Zone.named('UTC'),
    model,
    feeds,
    scorer:
      opened &&
      new Scorer(opened, (done, total) => onProgress?.({ task: 'scoring', done, total, unit: 'trials' })),
    memory: model === undefined ? undefined : new Memory(folder, model),
  };
}

async function contractOf({ contract, files = {}, time, label }: MeshOptions): Promise<Contract | undefined> {
  const tables = Object.keys(files);
  if (contract !== undefined) {
    if (time !== undefined) throw usage("The contract names each table's time. Drop --time.");
    return loadContract(contract, tables.length > 0);
  }
  if (tables.length === 0) return undefined;
  if (label === undefined)
    throw usage('Files are read for a model that predicts. Add --label, or drop them.');
  if (time === undefined) throw usage("With no contract, name the files' time column with --time.");
  return buildContract({ tables: Object.fromEntries(tables.map((name) => [name, { time }])) });
}

/** Opening an embedded log would create it. */
export function hasBus(contract: Contract, options: MeshOptions): boolean {
  return Boolean(brokersOf(contract, options)) || existsSync(folderOf(options));
}

export async function writeBack(
  { contract, graph, model }: Setup,
  options: MeshOptions,
  result: Certificate | Explanation,
): Promise<void> {
  if (contract && graph && model !== undefined)
    await recordOnNode(
      contract,
      { ...result, model },
      { folder: folderOf(options), log: options.log, signal: options.signal },
      graph,
    );
}
