/** Reads and books the tables' histories once, for jobs that judge them many times. */

import { existsSync } from 'node:fs';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { Conduct } from '../core/backtest/conduct.ts';
import { type History, type Played, playHistory, type Recording } from '../core/backtest/playback.ts';
import type { Stored } from '../core/backtest/take.ts';
import type { Contract } from '../core/contract/contract.ts';
import { planOf } from '../core/contract/table.ts';
import { newsOf } from '../core/counts/parent.ts';
import { Booker } from '../core/engine/booker.ts';
import { freshScript } from '../core/engine/decisions.ts';
import { StraySurvey } from '../core/engine/stray-survey.ts';
import { SentinelError } from '../core/errors.ts';
import type { ParentKeys } from '../core/keys/parent-index.ts';
import { createTrail } from '../core/keys/parent-keys.ts';
import type { ColumnRequest } from '../core/rows.ts';
import { addSeedKeys } from '../runtime/seed-keys.ts';
import { Tape } from '../runtime/tape.ts';
import { type FilesOptions, tablesWithFiles, withFiles } from './files.ts';
import { type Feed, fileFeed, noHistory, topicFeed } from './history-feeds.ts';
import {
  type BusOptions,
  brokersOf,
  type ContractOptions,
  catalogOf,
  commandLine,
  connect,
  folderOf,
  type Listeners,
  loadContract,
} from './workspace.ts';

export interface HistoryOptions extends ContractOptions, BusOptions, Partial<FilesOptions>, Listeners {
  /** The files may stop in mid-window, so volume and freshness are not judged in a table's last one. */
  readonly openEnded?: boolean;
}

export interface OpenHistory extends History {
  readonly tape: Tape;
  /** Tables that were given no file, or whose topic is missing or has no window that is over. */
  readonly unread: string[];
}

/** With no files, the history is that of the topics. `extras` names what to read besides the checks' columns. */
export function withHistory<Result>(
  options: HistoryOptions,
  job: (history: OpenHistory) => Promise<Result>,
  extras?: (feed: Feed, contract: Contract) => Promise<ColumnRequest[]>,
): Promise<Result> {
  const { files = {}, brokers } = options;
  const args = [
    ...['backtest', '-c', typeof options.contract === 'string' ? options.contract : 'sentinel.yaml'],
    ...(brokers ? ['--brokers', brokers.join(',')] : []),
    ...(options.openEnded ? ['--open-ended'] : []),
    ...Object.entries(files).flatMap(([name, paths]) => [paths].flat().map((path) => `${name}=${path}`)),
  ];
  return withFiles({ files }, async () => {
    const contract = await loadContract(options.contract, Object.keys(files).length > 0);
    const tape = new Tape();
    try {
      const recordings = new Map<string, Recording>();
      await forEachFeed(contract, options, async (feed) => {
        const recording = await record(feed, (await extras?.(feed, contract)) ?? [], tape, options);
        if (recording) recordings.set(feed.table.name, recording);
      });
      if (recordings.size === 0 && Object.keys(files).length > 0)
        throw new SentinelError('file', 'The files have no rows. Give some history to judge.');
      if (recordings.size === 0) throw noHistory('no table has rows in a window that is over');
      const unread = [...contract.tables.keys()].filter((name) => !recordings.has(name));
      const seeds = await seedsOf(contract);
      return await job({ contract, recordings, seeds, tape, unread, replayCommand: () => commandLine(args) });
    } finally {
      tape.close();
    }
  });
}

async function forEachFeed(
  contract: Contract,
  options: HistoryOptions,
  visit: (feed: Feed) => Promise<void>,
): Promise<void> {
  const { files = {} } = options;
  if (Object.keys(files).length > 0) {
    if (options.brokers)
      throw new SentinelError('usage', 'Both files and --brokers were given. Drop one of the two.');
    const feeds: Feed[] = [];
    for (const { table, paths } of tablesWithFiles(contract, { files }))
      feeds.push(await fileFeed(contract, table, paths));
    for (const feed of feeds) await visit(feed);
    return;
  }
  // Opening an embedded log would create it.
  if (!brokersOf(contract, options) && !existsSync(folderOf(options)))
    throw noHistory(`no brokers are set, and there is no embedded log at ${folderOf(options)}`);
  const bus = await connect(contract, options);
  try {
    const catalog = catalogOf(contract, bus);
    for (const table of contract.tables.values()) {
      const feed = await topicFeed(contract, table, bus, catalog);
      if (feed) await visit(feed);
    }
  } finally {
    await bus.close();
  }
}

async function seedsOf(contract: Contract): Promise<Map<string, ParentKeys[]>> {
  const seeds = new Map<string, ParentKeys[]>();
  for (const table of contract.tables.values()) {
    const keys: ParentKeys[] = [];
    await addSeedKeys(contract, table, { add: (each) => void keys.push(each) });
    seeds.set(table.name, keys);
  }
  return seeds;
}

async function record(
  feed: Feed,
  extras: readonly ColumnRequest[],
  tape: Tape,
  options: HistoryOptions,
  survey = new StraySurvey(feed.table.reads.length + extras.length),
): Promise<Recording | undefined> {
  const { table, source, starts } = feed;
  const { grid, rules, asParent } = table;
  const plan = planOf([...table.reads, ...extras], rules);
  const timeVector = table.reads.length + extras.length;
  const nowMs = Date.now();
  const isFile = source === 'file';
  const stored: Stored[] = [];
  const keys: ParentKeys[] = [];
  let lastMs = -Infinity;
  const bookers = starts.map((start, partition) => {
    const booker: Booker = new Booker(freshScript(start, rules, null, start > 0), {
      source: table.static ? 'static' : source,
      timeVector,
      trusts: (timeMs) => isFile && timeMs <= nowMs && survey.trusts(timeMs),
      onBooked(booked) {
        if (isFile) survey.note(booked, nowMs);
        stored.push(tape.store({ partition, ...booked }, booked.count, () => booker.startMs ?? lastMs));
      },
    });
    return booker;
  });
  const trails = starts.map(createTrail);
  await feed.scan(
    plan,
    (partition, block) => {
      if (asParent) keys.push(newsOf(table, block, timeVector, 0, trails[partition]));
      bookers[partition].book(block, nowMs);
    },
    options.onProgress,
  );
  const latestOf = (): number => bookers.reduce((most, each) => Math.max(most, each.latestMs), -Infinity);
  for (const booker of bookers) booker.settle(latestOf(), nowMs);
  if (isFile && survey.widen()) return record(feed, extras, tape, options, survey);

  lastMs = table.static ? 0 : latestOf();
  if (lastMs === -Infinity) {
    if (stored.length === 0) return undefined;
    const problem = `${feed.origin}: no row has a usable time in "${rules.time ?? 'its timestamp'}".`;
    throw new SentinelError(
      'file',
      `${problem} Times should look like 2024-03-01T12:00:00Z, and not lie in the future. Check the "time" setting.`,
    );
  }
  const last = grid.indexOf(lastMs);
  const over = isFile || table.static ? Infinity : grid.startOf(grid.indexOf(nowMs - rules.graceMs));
  const endMs = Math.min(grid.startOf(last + 1), over);
  if (!table.static && stored.every(({ firstMs }) => firstMs >= endMs)) return undefined;
  const resumed = bookers.map(({ resumedMs }) => (typeof resumedMs === 'number' ? resumedMs : -Infinity));
  // Rows that bear only their day or month say nothing of where in it the input stops.
  const toMs = options.openEnded && lastMs > grid.startOf(last) ? grid.startOf(last) : Infinity;
  const lacks =
    starts.some((start) => start > 0) && !asParent?.seedFile
      ? `retention removed rows of ${table.name} before they were read; set seedKeys on ${table.name} to supply their keys`
      : undefined;
  const afterMs = resumed.reduce((a, b) => Math.max(a, b), -Infinity);
  const finalMs = isFile ? endMs : Infinity;
  return {
    table,
    columns: plan.columns,
    timeVector,
    stored,
    endMs,
    finalMs,
    whole: { afterMs, toMs },
    keys,
    lacks,
  };
}

/** Listeners that write get a turn to drain after this many windows. */
const WINDOWS_PER_TURN = 1000;

/** Judges a table's history as it is. */
export async function judgeHistory(
  history: History,
  recording: Recording,
  { onEvent, onProgress }: Listeners,
  onPlayed?: (played: Played) => void,
): Promise<Conduct> {
  const { table, endMs } = recording;
  const conduct = new Conduct();
  let total: number | undefined;
  for (const played of playHistory(history, recording).played) {
    for (const event of played.events) {
      conduct.add(event);
      onEvent?.(event);
    }
    onPlayed?.(played);
    total ??= table.static ? 1 : table.grid.indexOf(endMs) - played.window;
    onProgress?.({ task: `judging ${table.name}`, done: conduct.windows, total, unit: 'windows' });
    if (conduct.windows % WINDOWS_PER_TURN === 0) await yieldTurn();
  }
  return conduct;
}
