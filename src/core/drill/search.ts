/** Runs one accident at its full size, and then looks for the smallest size that is caught as loudly. */
import { type CheckName, nameOf } from '../backtest/conduct.ts';
import type { Contract } from '../contract/contract.ts';
import type { Table } from '../contract/table.ts';
import { countsWithProducer } from '../lint/references.ts';
import { ACCIDENTS, type AccidentName, type Injection, type SizeUnit, whyNot } from './accidents.ts';
import { stageOf, victimsOf } from './pipeline.ts';
import { PAGED, type Reaction, type Rehearsal, WARNED } from './trial.ts';

export interface Catch extends CheckName {
  readonly table: string;
  /** In the windows of the table that caught it. 0 is the one in which the accident begins. */
  readonly windowsLater: number;
  readonly stagesLater: number;
  readonly reason: string;
}

/** One row of the matrix. */
export interface DrilledAccident {
  readonly type: 'accident';
  readonly table: string;
  readonly accident: AccidentName;
  readonly column?: string;
  /** At its full size, at most of the times that it was tried. */
  readonly result: 'paged' | 'warned' | 'missed';
  readonly unit: SizeUnit;
  readonly size: number;
  /** How many times the full size was tried, and how many of them paged or, for other results, at least warned. */
  readonly tried: number;
  readonly caught: number;
  /** The first check to page or, if none did, to warn. */
  readonly first: Catch | null;
  /** A warning that came in an earlier window than the page. */
  readonly warning: Catch | null;
  /** The smallest size that has the same result. */
  readonly smallest: (Catch & { size: number }) | null;
  /** Every check that the full size made fire. `at` is its place in its table's verdicts. */
  readonly fired: (CheckName & { table: string; at: number })[];
}

export interface Drilling {
  readonly contract: Contract;
  readonly table: Table;
  readonly rehearsals: readonly Rehearsal[];
}

export function drillAccident(
  { contract, table, rehearsals }: Drilling,
  name: AccidentName,
  { column, steps }: Injection,
): DrilledAccident {
  const accident = ACCIDENTS[name];
  const victims = victimsOf(contract, table, (each) => whyNot(accident, each) === undefined);
  const majority = (rehearsals.length >> 1) + 1;
  const counts = (reaction: Reaction): boolean =>
    !(
      accident.changesCount &&
      reaction.table === table &&
      countsWithProducer(contract, table, table.checks[reaction.at])
    );
  const stagesLater = (reaction: Reaction): number =>
    reaction.table === table ? 0 : Math.max(0, stageOf(contract, reaction.table) - stageOf(contract, table));
  const isAside = (reaction: Reaction): number => +(reaction.column !== column);
  const catchOf = (reaction: Reaction): Catch => ({
    table: reaction.table.name,
    ...nameOf(reaction),
    windowsLater: reaction.windowsLater,
    stagesLater: stagesLater(reaction),
    reason: reaction.reason,
  });
  const firstOf = (reactions: readonly Reaction[], level: number): Reaction | undefined =>
    reactions
      .filter((reaction) => reaction.level >= level)
      .sort((a, b) => a.endMs - b.endMs || stagesLater(a) - stagesLater(b) || isAside(a) - isAside(b))[0];
  /** The slowest of the quickest majority. */
  const typical = (firsts: readonly (Reaction | undefined)[]): Reaction | undefined =>
    firsts
      .filter((reaction) => reaction !== undefined)
      .sort((a, b) => stagesLater(a) - stagesLater(b) || a.windowsLater - b.windowsLater)[majority - 1];

  const full = steps[steps.length - 1];
  const runs = rehearsals.map((rehearsal) => [...rehearsal.react(victims, full.damage)].filter(counts));
  const level = typical(runs.map((run) => firstOf(run, PAGED))) ? PAGED : WARNED;
  const firsts = runs.map((run) => firstOf(run, level));
  const first = typical(firsts);
  const warning = first && firstOf(runs[firsts.indexOf(first)], WARNED);

  const catches = (reaction: Reaction): boolean => reaction.level >= level && counts(reaction);
  function attempt(step: number): Reaction | undefined {
    const found: (Reaction | undefined)[] = [];
    for (const rehearsal of rehearsals) {
      found.push(firstOf([...rehearsal.react(victims, steps[step].damage, catches)].filter(catches), level));
      const missed = found.filter((each) => !each).length;
      if (found.length - missed >= majority || missed > rehearsals.length - majority) break;
    }
    return typical(found);
  }
  let smallest = first && { ...catchOf(first), size: full.size };
  for (let low = 0, high = first ? steps.length - 1 : 0; low < high; ) {
    const middle = (low + high) >> 1;
    const reaction = attempt(middle);
    if (reaction) smallest = { ...catchOf(reaction), size: steps[middle].size };
    [low, high] = reaction ? [low, middle] : [middle + 1, high];
  }

  const fired = new Map(
    runs
      .flat()
      .map((each) => [
        `${each.table.name} ${each.at}`,
        { table: each.table.name, at: each.at, ...nameOf(each) },
      ]),
  );
  return {
    type: 'accident',
    table: table.name,
    accident: name,
    ...(column !== undefined && { column }),
    result: first ? (level === PAGED ? 'paged' : 'warned') : 'missed',
    unit: accident.unit,
    size: full.size,
    tried: rehearsals.length,
    caught: firsts.filter(Boolean).length,
    first: first ? catchOf(first) : null,
    warning: first && warning && warning.endMs < first.endMs ? catchOf(warning) : null,
    smallest: smallest ?? null,
    fired: [...fired.values()],
  };
}
