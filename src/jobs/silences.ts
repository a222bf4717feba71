import { randomUUID } from 'node:crypto';
import { parseTime } from '../codecs/time-text.ts';
import type { Contract } from '../core/contract/contract.ts';
import { matchesAny } from '../core/contract/notify.ts';
import { readDuration, suggest } from '../core/contract/values.ts';
import { SentinelError } from '../core/errors.ts';
import { iso } from '../core/time/duration.ts';
import { DAY_MS } from '../core/time/zone.ts';
import { appendNotes } from '../runtime/state/notes.ts';
import { onCallTopics } from '../runtime/state/topics.ts';
import type { Context } from '../runtime/task.ts';
import { Lookout } from '../sinks/lookout.ts';
import { OUTAGE_CHECK } from '../sinks/outage.ts';
import type { Silence } from '../sinks/silences.ts';
import { CHECKER_CHECKS } from '../sinks/watchdog.ts';
import { type BusOptions, type ContractOptions, withContext } from './workspace.ts';

/** A pager that was down still needs to know what was silenced when the alerts were written. */
const KEPT_MS = 30 * DAY_MS;

export interface SilenceRequest {
  /** `*` stands for any text. */
  readonly table: string;
  /** Default: every check. */
  readonly check?: string;
  /** A duration such as 2h. */
  readonly for: string;
  /** A time, in the pager's zone unless it names one. Default: now. */
  readonly from?: string;
  readonly who: string;
  readonly why: string;
}

/** Holds pages for a while. An incident that is still open at the end pages then. */
export function silence(options: ContractOptions & BusOptions & SilenceRequest): Promise<Silence> {
  return withContext(options, (context) => silenceIn(context, options));
}

export async function silenceIn(context: Context, request: SilenceRequest): Promise<Silence> {
  const { bus, contract, now } = context;
  const { table, check, who, why } = request;
  requireSubject(contract, request);
  if (!who?.trim() || !why?.trim()) throw usage('Say who decides and why, with --who and --why.');
  const lengthMs = readDuration(request.for);
  if (!lengthMs) throw usage(`"${request.for}" is not a duration. Give --for one such as 30m, 2h or 1d.`);
  const fromMs = request.from === undefined ? now() : parseTime(request.from, contract.paging.zone);
  if (Number.isNaN(fromMs)) throw usage(`"${request.from}" is not a time. Write --from as 2024-03-09T22:00.`);
  const [from, to] = [iso(fromMs), iso(fromMs + lengthMs)];
  if (fromMs + lengthMs <= now()) throw usage(`That silence ended at ${to}. Give a later --from.`);

  const topic = onCallTopics(contract).silences;
  await bus.ensureTopics([{ name: topic, partitions: 1, compact: true }]);
  const expired = (await readSilences(context)).filter((old) => Date.parse(old.to) < now() - KEPT_MS);
  const made: Silence = { type: 'silence', id: randomUUID().slice(0, 8), table, check, from, to, who, why };
  await appendNotes(bus, topic, [[made.id, made], ...expired.map(({ id }) => [id, null] as const)]);
  return made;
}

/** Those in force or still to come. */
export function silences(options: ContractOptions & BusOptions): Promise<Silence[]> {
  return withContext(options, currentSilences);
}

/** Ends a silence now. */
export function unsilence(options: ContractOptions & BusOptions & { readonly id: string }): Promise<Silence> {
  return withContext(options, async (context) => {
    const found = (await currentSilences(context)).find(({ id }) => id === options.id);
    if (!found) throw usage(`No silence "${options.id}" is in force. "sentinel pager silences" lists them.`);
    const ended = { ...found, to: iso(context.now()) };
    await appendNotes(context.bus, onCallTopics(context.contract).silences, [[ended.id, ended]]);
    return ended;
  });
}

async function currentSilences(context: Context): Promise<Silence[]> {
  return (await readSilences(context)).filter(({ to }) => Date.parse(to) > context.now());
}

async function readSilences({ bus, contract, now }: Context): Promise<Silence[]> {
  return [...(await new Lookout(bus, contract, 'silences').open(now())).silences.values()];
}

/** A silence that matches nothing would let someone sleep in the belief that it works. */
function requireSubject(contract: Contract, { table, check }: SilenceRequest): void {
  const tables = [...contract.tables.values()].filter(({ name }) => matchesAny([table], name));
  if (tables.length === 0)
    throw usage(`No table matches "${table}". ${suggest(table, [...contract.tables.keys()])}`);
  const checks = [
    ...new Set(tables.flatMap((each) => each.checks.map(({ name }) => name))),
    ...CHECKER_CHECKS,
    OUTAGE_CHECK,
  ];
  if (check !== undefined && !checks.some((name) => matchesAny([check], name)))
    throw usage(`No check of "${table}" matches "${check}". ${suggest(check, checks)}`);
}

function usage(message: string): SentinelError {
  return new SentinelError('usage', message);
}
