/** A year of real flights, against windows that an independent program worked out. */
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import Papa from 'papaparse';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import type { Command } from '../support/cli.ts';
import { sharedData } from '../support/shared-data.ts';
import { expectStatus, Project, runInShell } from './support.ts';

export const FLIGHT_CONTRACT = sharedData('nycflights13/sentinel.yaml');
export const FLIGHT_FILES = ['flights', 'planes', 'airports'].map(
  (table) => `${table}=${sharedData(`nycflights13/${table}.csv.gz`)}`,
);
/** 8 February in New York. */
const isBlizzardDay = ({ start }) => start >= '2013-02-08T05:00' && start < '2013-02-09T05:00';

export function expectTheYear(lines): void {
  const csv = gunzipSync(readFileSync(sharedData('nycflights13/expected-windows.csv.gz'))).toString();
  const expected = Papa.parse<Record<string, string>>(csv, { header: true, skipEmptyLines: true }).data;
  const verdicts = lines.filter(({ type, table }) => type === 'verdict' && table === 'flights');
  expect([verdicts.length, expected.length]).toEqual([35_019, 35_019]);
  const mismatches = expected.flatMap((row, at) =>
    Object.entries(row)
      .filter(([heading, cell]) => !agrees(verdicts[at], heading, cell))
      .map(([heading, cell]) => `${row.start} ${heading} should be ${cell}`),
  );
  expect(mismatches.slice(0, 10)).toEqual([]);
  expect(blizzardAlert(lines)).toMatchObject({ state: 'opened', check: 'nulls', column: 'dep_time' });
  expect(lines.at(-1)).toMatchObject({ type: 'summary', critical: true });
}

function agrees(verdict, heading: string, cell: string): boolean {
  if (heading === 'start') return Date.parse(verdict.start) === Date.parse(cell);
  if (heading === 'rows') return verdict.rows === Number(cell);
  const [name, column] = heading.split(':');
  const { count, value } = verdict.checks.find(
    (each) => each.check === name && (column === undefined || each.column === column),
  );
  if (name !== 'drift') return count === Number(cell);
  return cell === '' ? value === null : value !== null && Math.abs(value - Number(cell)) <= 1e-6;
}

function blizzardAlert(lines) {
  return lines.find((line) => line.type === 'alert' && line.check === 'nulls' && isBlizzardDay(line));
}

/** Declares the tests of `produce`, `run` and `replay`. Returns what the first run did, once it has run. */
export function testFlightsOn(brokers: string[] | undefined, partitions: number) {
  const flags = brokers ? ['--brokers', brokers.join()] : [];
  let project: Project;
  let first: Command;
  let lines: ReturnType<Command['lines']>;
  const verdictsOf = (wanted) => lines.filter((line) => line.type === 'verdict' && wanted(line));

  beforeAll(async () => {
    // Events go to the default topics, and the brokers come from the command line.
    const settings = { ...parse(readFileSync(FLIGHT_CONTRACT, 'utf8')), topics: undefined, kafka: undefined };
    project = new Project(brokers, settings);
    expectStatus(await project.run('produce', ...FLIGHT_FILES, ...flags, `--partitions=${partitions}`), 0);
    first = await project.run('run', '--until-end', '--json', ...flags);
    lines = first.lines();
  });

  test('produce, then run --until-end, matches every expected window', () => {
    expectStatus(first, 1);
    expectTheYear(lines);
    const ranges = verdictsOf(({ table }) => table === 'flights').flatMap(({ offsets }) => offsets);
    expect(new Set(ranges.map(({ partition }) => partition)).size).toBe(partitions);
  });

  test('replay --day equals the live verdicts', async () => {
    const replay = expectStatus(await project.run('replay', '--day', '2013-02-08', '--json', ...flags), 1);
    expect(replay.lines('verdict')).toHaveLength(96);
    expect(replay.lines('verdict')).toEqual(verdictsOf(isBlizzardDay));
  });

  test("an alert's replay command runs as printed", async () => {
    const { replay, start } = blizzardAlert(lines);
    expect(expectStatus(await runInShell(replay), 1).stdout).toContain('dep_time');
    const verdicts = (await runInShell(`${replay} --json`)).lines('verdict');
    expect(verdicts).toEqual(verdictsOf((verdict) => verdict.start === start));
  });

  test('a second run publishes nothing more', async () => {
    const second = expectStatus(await project.run('run', '--until-end', '--json', ...flags), 0);
    expect(second.lines()).toMatchObject([{ type: 'summary', incidents: 0 }]);
  });

  return () => ({ project, lines });
}
