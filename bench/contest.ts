/**
 * Runs the checker and its peers in turn on one input. Each is a process that takes a job as a line of JSON on
 * standard input and answers with a line of counts. Its first job warms it up, and its second is timed.
 */
import { basename } from 'node:path';
import type { Bench } from './bench.ts';
import type { Dataset } from './dataset.ts';
import { NotInstalled, peerFile } from './install.ts';
import { cellsOf, middleOf, type Usage } from './measure.ts';
import type { Peer } from './peers.ts';
import { print, printRow, whole } from './table.ts';
import { Watched } from './watched.ts';

const WARM_UP_SHARE = 0.1;

export interface Input {
  /** How many records each contender reads. */
  readonly records: number;
  /** The path of a contract with a new name. */
  contract(): string;
  /** The part of a job that says where the rows are. */
  readonly where: object;
}

export interface Contest {
  /** Whether its ratios are the ones that --json gives. */
  readonly headline: boolean;
  readonly peers: readonly Peer[];
  readonly mostRows?: number;
  write(bench: Bench, data: Dataset): Promise<Input>;
}

type Counts = Record<string, number>;
type Written = Input & { readonly folder: string };

export interface Run extends Usage {
  /** From the start of the process, so with start-up and the warm-up job. */
  readonly wholeSeconds: number;
  readonly counts: Counts;
}

interface Contender {
  readonly label: string;
  readonly command: readonly string[];
  readonly peer?: Peer;
  readonly runs: Run[];
}

/** Returns the checker's rows a second over each peer's, leaving out peers that could not be installed. */
export async function contest(bench: Bench, rules: Contest, peers: readonly Peer[]): Promise<Counts> {
  const rows = Math.min(bench.rows, rules.mostRows ?? Infinity);
  const theirs = await install(peers, rows);
  if (theirs.length === 0) return {};
  if (rows < bench.rows) print(`\nOn a smaller input, of ${whole(rows)} rows, for the checker too.`);
  const ours: Contender = {
    label: 'Stream Sentinel',
    command: [process.execPath, peerFile('sentinel.mjs')],
    runs: [],
  };
  const datasets = [bench.dataset(rows * WARM_UP_SHARE), bench.dataset(rows)];
  const inputs: Written[] = [];
  for (const data of datasets) inputs.push({ ...(await rules.write(bench, data)), folder: data.folder });
  const [warmUp, timed] = inputs;

  for (let round = 1; round <= bench.runs; round++) {
    for (const { label, command, peer, runs } of [ours, ...theirs]) {
      const run = await runOnce(command, warmUp, timed);
      runs.push(run);
      const expected = { ...ours.runs[0].counts, rows, records: timed.records };
      requireAgreement(label, run.counts, expected, peer?.counts ?? Object.keys(run.counts));
      console.error(`Run ${round} of ${bench.runs}: ${label}, ${run.seconds.toFixed(2)} s`);
    }
  }
  for (const data of datasets) data.remove();
  return tabulate(timed.records, ours, theirs);
}

async function install(peers: readonly Peer[], rows: number): Promise<Contender[]> {
  const contenders: Contender[] = [];
  for (const peer of peers) {
    try {
      const commands = Object.entries(await peer.commands(rows));
      contenders.push(...commands.map(([label, command]) => ({ label, command, peer, runs: [] })));
    } catch (error) {
      if (!(error instanceof NotInstalled)) throw error;
      print(`\n${peer.ratio} is null, because ${peer.name} could not be installed. ${error.message}`);
    }
  }
  return contenders;
}

async function runOnce(command: readonly string[], warmUp: Written, timed: Written): Promise<Run> {
  const [first, second] = [warmUp, timed].map(({ where, records, folder, contract: write }) => {
    const contract = write();
    return JSON.stringify({ ...where, records, folder, contract, name: basename(contract, '.yaml') });
  });
  const contender = new Watched(command);
  try {
    contender.tell(first);
    await contender.next();
    const warm = contender.usage();
    contender.tell(second);
    const counts = await contender.next<Counts>();
    const usage = contender.usageSince(warm);
    return { ...usage, wholeSeconds: warm.seconds + usage.seconds, counts };
  } finally {
    await contender.end();
  }
}

export function requireAgreement(
  label: string,
  found: Counts,
  expected: Counts,
  names: readonly string[],
): void {
  const wrong = names.filter((name) => found[name] === undefined || found[name] !== expected[name]);
  if (wrong.length === 0) return;
  const differences = wrong.map((name) => `${found[name]} ${name}, not ${expected[name]}`);
  throw new Error(
    `${label} counted ${differences.join('; ')}. Its time means nothing until the counts agree.`,
  );
}

/** The lower of the warm ratio and the whole-process one, so that neither way of timing flatters the checker. */
export function speedRatio(ours: readonly Run[], theirs: readonly Run[]): number {
  return Math.min(
    middleOf(theirs).seconds / middleOf(ours).seconds,
    wholeSeconds(theirs) / wholeSeconds(ours),
  );
}

const wholeSeconds = (runs: readonly Run[]): number =>
  middleOf(runs.map((run) => ({ ...run, seconds: run.wholeSeconds }))).seconds;

function tabulate(records: number, ours: Contender, theirs: readonly Contender[]): Counts {
  const ratios: Counts = {};
  for (const { label, peer, runs } of [ours, ...theirs]) {
    const run = middleOf(runs);
    const ratio = Number(speedRatio(ours.runs, runs).toPrecision(3));
    const seconds = runs.map((each) => each.seconds);
    printRow(
      label,
      {
        ...cellsOf(records, run),
        'Whole process, s': wholeSeconds(runs).toFixed(2),
        'Our speed': peer ? `${ratio}x` : '',
        'Our memory': peer ? `${(middleOf(ours.runs).peakMegabytes / run.peakMegabytes).toFixed(2)}x` : '',
      },
      runs.length > 1 ? `${Math.min(...seconds).toFixed(2)} to ${Math.max(...seconds).toFixed(2)} s` : '',
    );
    if (peer) ratios[peer.ratio] = Math.min(ratios[peer.ratio] ?? Infinity, ratio);
  }
  const compared = theirs.flatMap(({ peer }) => peer?.counts ?? []);
  const counts = Object.entries({ records, ...ours.runs[0].counts }).filter(([name]) =>
    compared.includes(name),
  );
  const agreed = counts.map(([name, count]) => `${whole(count)} ${name}`);
  print(`\nCounts agree in every run: ${agreed.join(', ')}.`);
  return ratios;
}
