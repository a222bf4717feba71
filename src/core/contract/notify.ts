/** The contract's `notify` and `pager` keys: who hears of what, and when nobody does. */
import { z } from 'zod';
import type { LineageNode } from '../lineage/graph.ts';
import { HOUR_MS, MINUTE_MS, Zone } from '../time/zone.ts';
import { secret } from './kafka.ts';
import type { Problem } from './problems.ts';
import { duration, scalar, settings, suggest, timezone } from './values.ts';

export const SERVICES = ['pagerduty', 'slack', 'alertmanager', 'webhook'] as const;
export type Service = (typeof SERVICES)[number];

/** In the order of `localTime`, whose weekday 0 is that of the epoch. */
export const WEEKDAYS = ['thu', 'fri', 'sat', 'sun', 'mon', 'tue', 'wed'] as const;
/** Checkers write a heartbeat this often. */
export const HEARTBEAT_MS = 15_000;

const text = scalar('text', (given) => given || undefined);
const oneOrMore = <Value>(one: z.ZodType<Value, string | number>) =>
  z.union([one.transform((value) => [value]), z.array(one).min(1)], {
    error: 'expected one value or a list of them.',
  });
const choice = <const Word extends string>(words: readonly Word[]) =>
  scalar(words.join(', '), (given) => words.find((word) => word === given));

function readTimeOfDay(given: string): number | undefined {
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(given) ?? [];
  return hours ? Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS : undefined;
}

const timeOfDay = scalar('a time of day such as "02:30"', readTimeOfDay);
const orOff = <Value>(value: z.ZodType<Value, string | number>, expected: string) =>
  z.union([z.literal(false), value], { error: `expected ${expected}, or false.` }).optional();

const route = settings({
  pagerduty: text.optional().describe("An Events v2 integration's routing key. Default: another service."),
  slack: text.optional().describe("An incoming webhook's URL. Default: another service."),
  alertmanager: text.optional().describe("An Alertmanager's root URL. Default: another service."),
  webhook: text.optional().describe('A URL that is sent each alert event. Default: another service.'),
  name: text.optional().describe('For logs, metrics and `pager test`. Default: the service, numbered.'),
  url: text.optional().describe("With `pagerduty`: where events go. Default: PagerDuty's US endpoint."),
  secret: secret.optional().describe('With `webhook`: signs each request. Default: unsigned.'),
  token: secret.optional().describe('With `webhook` or `alertmanager`: a bearer token. Default: none.'),
  owner: oneOrMore(text).optional().describe("Only these owners' tables. Default: all."),
  table: oneOrMore(text).optional().describe('Only these tables; `*` stands for any text. Default: all.'),
  severity: oneOrMore(choice(['S1', 'S2', 'S3']))
    .optional()
    .describe('S1 is the digest, for `slack` and `webhook`. Default: S2 and S3, and for `slack` S1 too.'),
  retry: duration
    .optional()
    .describe('The pause after a first failure. It doubles. Default: 30s for `pagerduty`, else 1s.'),
}).superRefine((given, context) => {
  const refuse = (path: string[], message: string) => context.addIssue({ code: 'custom', path, message });
  const [service, second] = SERVICES.filter((each) => given[each] !== undefined);
  if (!service) return refuse([], `names no service. Add one of: ${SERVICES.join(', ')}.`);
  if (second) refuse([second], `stands beside "${service}". Start another entry with "- ".`);
  const takers = { url: ['pagerduty'], secret: ['webhook'], token: ['webhook', 'alertmanager'] };
  for (const [key, services] of Object.entries(takers)) {
    if (given[key as keyof typeof takers] && !services.includes(service))
      refuse([key], `applies only to ${services.join(' and ')}. Remove it.`);
  }
  if (given.severity?.includes('S1') && service !== 'slack' && service !== 'webhook')
    refuse(['severity'], `S1 is the digest, which ${service} cannot show. Send it to slack or a webhook.`);
});

const maintenance = settings({
  from: timeOfDay.describe("When it starts, in the pager's time zone."),
  to: timeOfDay.describe('When it ends. If that is not after `from`, it is on the next day.'),
  days: oneOrMore(choice([...WEEKDAYS.slice(4), ...WEEKDAYS.slice(0, 4)]))
    .optional()
    .describe('The days on which it starts. Default: every day.'),
  table: oneOrMore(text).optional().describe('Only these tables; `*` stands for any text. Default: all.'),
  check: oneOrMore(text).optional().describe('Only these checks. Default: all.'),
});

export const notifySettings = z
  .array(route)
  .default([])
  .describe('Where `sentinel pager` delivers. Each entry names one service, and may narrow what it gets.');

export const pagerSettings = settings({
  timezone: timezone.optional().describe("For `digest` and `maintenance`. Default: the contract's."),
  digest: orOff(timeOfDay, 'a time of day such as "09:05"').describe(
    'When the digest is sent. Default 09:05.',
  ),
  deadAfter: orOff(duration, 'a duration such as 3m').describe(
    'Page when a table has had no checker for this long; at least 45s. Default 3m.',
  ),
  behindAfter: orOff(duration, 'a duration such as 15m').describe(
    'Page when a checker has had unread rows for this long. Default 15m.',
  ),
  maintenance: z.array(maintenance).default([]).describe('Times of the week at which pages are held.'),
})
  .refine(({ deadAfter }) => deadAfter === false || (deadAfter ?? Infinity) >= 3 * HEARTBEAT_MS, {
    path: ['deadAfter'],
    error: 'is shorter than three heartbeats, so it would page for nothing. Give at least 45s.',
  })
  .prefault({})
  .describe('The digest, maintenance windows and the watch on the checker.');

export type Route = z.output<typeof route>;
export type Maintenance = z.output<typeof maintenance>;

export interface Paging {
  readonly routes: readonly Route[];
  readonly timezone: string;
  readonly zone: Zone;
  /** The time of day. These three are undefined when turned off. */
  readonly digestAtMs: number | undefined;
  readonly deadAfterMs: number | undefined;
  readonly behindAfterMs: number | undefined;
  readonly maintenance: readonly Maintenance[];
}

interface Given {
  readonly notify: readonly Route[];
  readonly pager: z.output<typeof pagerSettings>;
  readonly timezone?: string;
  readonly tables: Record<string, { owner?: string }>;
}

export function buildPaging({ notify, pager, ...contract }: Given): Paging {
  const timezone = pager.timezone ?? contract.timezone ?? 'UTC';
  const unlessOff = (given: number | false | undefined, fallback: number) =>
    given === false ? undefined : (given ?? fallback);
  return {
    routes: notify,
    timezone,
    zone: Zone.named(timezone),
    digestAtMs: unlessOff(pager.digest, 9 * HOUR_MS + 5 * MINUTE_MS),
    deadAfterMs: unlessOff(pager.deadAfter, 3 * MINUTE_MS),
    behindAfterMs: unlessOff(pager.behindAfter, 15 * MINUTE_MS),
    maintenance: pager.maintenance,
  };
}

export function serviceOf(route: Route): Service {
  return SERVICES.filter((each) => route[each] !== undefined)[0];
}

/** As the contract writes it. Entries with one address are one sink. */
export function addressOf(route: Route): string {
  return JSON.stringify([serviceOf(route), route[serviceOf(route)], route.url]);
}

/** No patterns at all match everything. */
export function matchesAny(patterns: readonly string[] | undefined, name: string): boolean {
  return patterns?.some((pattern) => matches(pattern.split('*'), name)) ?? true;
}

function matches([first, ...rest]: string[], name: string): boolean {
  const last = rest.pop();
  if (last === undefined) return name === first;
  let at = first.length;
  for (const part of rest) {
    at = name.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return name.startsWith(first) && name.endsWith(last) && at + last.length <= name.length;
}

/** A misspelt table or owner would leave an incident with nobody to page. */
export function* pagingProblems(
  { notify, pager, tables }: Given,
  nodes: readonly LineageNode[],
): Generator<Problem> {
  const owners = (all: readonly { owner?: string }[]) => [
    ...new Set(all.flatMap(({ owner }) => owner ?? [])),
  ];
  const paged = { table: Object.keys(tables), owner: owners(Object.values(tables)) };
  // Reports and models raise no page, so their owners can have the digest alone.
  const digested = { ...paged, owner: owners(nodes) };
  const filters = [
    ...notify.map((each, at) => ({
      ...each,
      at: ['notify', at],
      known: (each.severity?.includes('S1') ?? each.slack) ? digested : paged,
    })),
    ...pager.maintenance.map(({ table }, at) => ({
      table,
      owner: [],
      at: ['pager', 'maintenance', at],
      known: paged,
    })),
  ];
  for (const { known, ...filter } of filters) {
    for (const key of ['table', 'owner'] as const) {
      for (const pattern of filter[key] ?? []) {
        if (known[key].some((name) => matchesAny([pattern], name))) continue;
        const advice = suggest(pattern, known[key]) || 'Give a table that owner.';
        yield { at: [...filter.at, key], message: `no ${key} matches "${pattern}". ${advice}` };
      }
    }
  }
  for (const [at, entry] of notify.entries()) {
    const earlier = notify.slice(0, at);
    const isTwin = (other: Route): boolean => addressOf(other) === addressOf(entry);
    if (entry.name && earlier.some((other) => other.name === entry.name && !isTwin(other)))
      yield { at: ['notify', at, 'name'], message: 'is the name of an earlier entry. Choose another.' };
    for (const key of ['secret', 'token'] as const) {
      if (!entry[key] || !earlier.some((other) => isTwin(other) && other[key] && other[key] !== entry[key]))
        continue;
      const message =
        'differs from that of an earlier entry with this address, and the two are one sink. Give it once.';
      yield { at: ['notify', at, key], message };
    }
  }
}
