/** A page in words, the same for every service: what broke, since when, what it affects, and what to run. */

import { counted } from '../core/checks/wording.ts';
import type { Contract } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import type { OffsetRange } from '../core/events.ts';
import { reachOf, reachText } from '../core/lineage/impact.ts';
import { iso } from '../core/time/duration.ts';
import { SECOND_MS, type Zone } from '../core/time/zone.ts';
import { gatedTopics } from '../runtime/state/topics.ts';
import type { Page, PagerAlert, Symptom } from './sink.ts';

const LISTED = 6;

export interface Surroundings {
  readonly contract: Contract;
  /** A `sentinel` command for this contract and these brokers, safe to paste. */
  command(name: string, ...args: string[]): string;
}

type Line = readonly [label: string, text: string];

export interface Story {
  readonly title: string;
  /** One line that can stand alone, as on a locked phone. */
  readonly summary: string;
  readonly facts: readonly Line[];
  readonly commands: readonly Line[];
}

export function storyOf({ alert, opening }: Pick<Page, 'alert' | 'opening'>, around: Surroundings): Story {
  const { contract } = around;
  const table = contract.tables.get(alert.table);
  const timezone = table?.rules.timezone ?? contract.paging.timezone;
  const time = (at: string): string => clockText(at, table?.zone ?? contract.paging.zone, timezone);
  const subject = alert.table === '*' ? `Stream Sentinel (${alert.name})` : alert.table;
  const since = opening.test || table?.static ? undefined : time(beginningOf(opening, table));

  if (alert.state === 'resolved') {
    const title = `RESOLVED ${subject}: ${checkText(opening)}`;
    const facts = known([
      ['Ended', `${since ? `${time(alert.at)}, ` : ''}${alert.resolution}`],
      ['Began', since],
      ['Was', opening.reason],
      ['Still open', stillOpen(alert)],
      [
        'Still held',
        table?.gate && 'the rows of its CRITICAL windows, until someone releases or discards them',
      ],
      ['Incident', alert.incident],
    ]);
    const commands = known([['See held rows', table?.gate && around.command('status')]]);
    return { title, summary: oneLine(`${title}: ${alert.resolution}`), facts, commands };
  }
  const level = alert.test ? 'TEST' : alert.severity === 'S3' ? 'HALTED' : 'CRITICAL';
  const title = `${level} ${subject}: ${checkText(alert)}`;
  const facts = known([
    ['What', alert.reason],
    ['Since', since],
    [
      'Began with',
      (opening.at !== alert.at || opening.reason !== alert.reason) &&
        `${checkText(opening)}: ${opening.reason}`,
    ],
    ...companions(alert),
    ['Affects', !alert.test && effects(alert, contract).join(' ')],
    ...whereabouts(alert),
    ['Ends', alert.severity === 'S2' && table && recovery(table)],
    ['Owner', alert.owner],
    ['Incident', alert.incident],
  ]);
  const summary = oneLine(`${title}${since ? ` since ${since}` : ''}: ${alert.reason}`);
  return { title, summary, facts, commands: nextSteps(alert, around) };
}

export function storyText({ facts, commands }: Story): string {
  return [...facts, ...commands].map(([label, text]) => `${label}: ${text}`).join('\n');
}

/** Such as "2013-02-08 12:00 America/New_York". */
export function clockText(at: string, zone: Zone, timezone: string): string {
  const wall = iso(zone.toWall(Date.parse(at)));
  return `${wall.replace('T', ' ').replace(/(:00)?\.\d+Z$/, '')} ${timezone}`;
}

export function checkText({ check, column }: { check: string; column?: string }): string {
  return oneLine(column === undefined ? check : `${check}(${column})`);
}

export function listed(
  items: readonly string[],
  most = LISTED,
  separator = ', ',
  total = items.length,
): string {
  return items.slice(0, most).join(separator) + (total > most ? ` and ${total - most} more` : '');
}

/** A name from a feed must not start a line of its own, where it could pass for a command. */
export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, ' ');
}

function known(lines: readonly (readonly [string, string | false | null | undefined])[]): Line[] {
  return lines.flatMap(([label, text]) => (text ? [[label, oneLine(text)] as const] : []));
}

/** A silence opens an incident before any window has closed, so there is nothing to replay yet. */
function isSilence({ check, offsets, at, end }: PagerAlert): boolean {
  return check === 'freshness' && offsets.length === 0 && at !== end;
}

/** A continuous table's `freshness` measures how many seconds ago its rows stopped. */
function beginningOf(opening: PagerAlert, table: Table | undefined): string {
  if (!isSilence(opening) || table?.schedule) return opening.start;
  return iso(Date.parse(opening.at) - (opening.value ?? 0) * SECOND_MS);
}

function recovery({ clearAfter, static: isStatic }: Table): string {
  if (clearAfter === Infinity) return 'only when someone releases the table';
  return `by itself after ${isStatic ? 'a healthy load' : counted(clearAfter, 'healthy window')}`;
}

function stillOpen({ symptoms, symptomsTotal }: PagerAlert): string | undefined {
  const names = symptoms?.map((each) => `${each.table} ${checkText(each)}`);
  return names && `${listed(names, LISTED, ', ', symptomsTotal)}. What does not end soon will page.`;
}

function companions({ symptoms = [], symptomsTotal = 0 }: PagerAlert): Line[] {
  const texts = (wanted: Symptom['role']): string[] =>
    symptoms
      .filter(({ role }) => role === wanted)
      .map(
        (each) =>
          `${each.table} ${checkText(each)}${each.owner ? `, owner ${each.owner}` : ''}: ${each.reason} (${each.why})`,
      );
  const causes = texts('cause');
  return [
    ['Likely cause', listed(causes, LISTED, ' | ')],
    ['Symptoms', listed(texts('symptom'), LISTED, ' | ', symptomsTotal - causes.length)],
  ];
}

function effects(alert: PagerAlert, { tables, lineage }: Contract): string[] {
  if (alert.tables) {
    const gated = alert.tables.filter((name) => tables.get(name)?.gate);
    return [
      `Faults in ${listed(alert.tables)} go unseen meanwhile. This says nothing about the feeds themselves.`,
      ...(gated.length > 0 ? [`Rows of ${listed(gated)} wait at the gate.`] : []),
    ];
  }
  const table = tables.get(alert.table);
  const children = [...tables.values()].filter(
    (other) => other !== table && other.parents.includes(alert.table),
  );
  // The checker may have had no answer from a catalogue that the pager has.
  const own = reachOf(lineage, alert.table);
  const reach = (own.downstreamTotal ?? 0) > (alert.downstreamTotal ?? 0) ? own : alert;
  const state = alert.severity === 'S3' ? 'halted until a person resumes it' : 'quarantined';
  return [
    `${alert.table} is ${state}.`,
    table?.gate
      ? `Its rows are held back from ${gatedTopics(table).clean}.`
      : `It has no gate, so readers of topic ${alert.topic} get its rows as they come.`,
    ...(reach.downstream ? [`Downstream, nearest first: ${reachText(reach, 2 * LISTED)}.`] : []),
    ...(children.length > 0 ? [`Referred to by ${listed(children.map(({ name }) => name))}.`] : []),
  ];
}

function whereabouts(alert: PagerAlert): (readonly [string, string | undefined])[] {
  const range = ({ partition, from, to }: OffsetRange): string => `${partition}:${from}-${to}`;
  const { segments = [], partitions = [], examples = [], related = [] } = alert;
  return [
    ['Also broke', listed(related.map(checkText))],
    ['Only rows where', alert.where],
    // A segment of two columns has a comma in its name.
    ['Segments', listed(segments, LISTED, '; ')],
    ['Partitions', listed(partitions.map(String))],
    ['Example offsets', listed(examples.map(({ partition, offset }) => `${partition}:${offset}`))],
    ['Offsets', listed(alert.offsets.map(range))],
  ];
}

function nextSteps(alert: PagerAlert, { command }: Surroundings): Line[] {
  if (alert.tables || alert.test) return [['Run next', alert.replay]];
  const ending = alert.severity === 'S3' ? 'resume' : 'release';
  return [
    ['Run next', isSilence(alert) ? command('status') : alert.replay],
    [
      alert.severity === 'S3' ? 'When it is fixed' : 'To end it now',
      command(ending, alert.table, '--why', 'what was fixed'),
    ],
  ];
}
