/** `pager`, its subcommands and `digest`. */
import { readDuration } from '../core/contract/values.ts';
import { SentinelError } from '../core/errors.ts';
import { type DigestOptions, digest } from '../jobs/digest.ts';
import { type PagerOptions, pager, pagerTest } from '../jobs/pager.ts';
import { type SilenceRequest, silence, silences, unsilence } from '../jobs/silences.ts';
import { loginName } from '../runtime/audit/who.ts';
import type { Delivery } from '../sinks/lane.ts';
import {
  renderDelivery,
  renderDigest,
  renderPager,
  renderPagerTest,
  renderSilences,
} from './render/pager.ts';
import { Terminal } from './terminal.ts';

interface Flags {
  readonly contract: string;
  readonly brokers?: string[];
  readonly json?: boolean;
}

export async function pagerCommand(flags: Flags & PagerOptions & { patience?: string }): Promise<void> {
  const terminal = new Terminal(flags.json ?? false, !flags.untilEnd);
  const signal = terminal.stopSignal();
  const patienceMs = durationOf('--patience', flags.patience);
  const job = pager({ ...flags, patienceMs, signal, log: terminal.log, onDelivery: printer(terminal) });
  const result = await terminal.show(job, (done) => [renderPager(done, terminal.style)]);
  if (flags.untilEnd) signal.throwIfAborted();
  const isUndone = result.unreadable > 0 || result.sinks.some(({ waiting }) => waiting > 0);
  process.exitCode = flags.untilEnd && isUndone ? 2 : +result.critical;
}

export async function testCommand(sink: string | undefined, flags: Flags & { hold?: string }): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  const holdMs = durationOf('--hold', flags.hold);
  const job = pagerTest({
    ...flags,
    sink,
    holdMs,
    signal: terminal.stopSignal(),
    onDelivery: printer(terminal),
  });
  const { ok } = await terminal.show(job, (result) => [renderPagerTest(result, terminal.style)]);
  process.exitCode = ok ? 0 : 2;
}

export async function silenceCommand(
  table: string,
  flags: Flags & Omit<SilenceRequest, 'who'> & { who?: string },
): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  const job = silence({ ...flags, table, who: flags.who ?? loginName(), log: terminal.log });
  await terminal.show(job, (made) => [renderSilences([made])]);
}

export async function silencesCommand(flags: Flags): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  await terminal.show(
    silences({ ...flags, log: terminal.log }),
    (all) => [renderSilences(all)],
    (all) => all,
  );
}

export async function unsilenceCommand(id: string, flags: Flags): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  await terminal.show(unsilence({ ...flags, id, log: terminal.log }), () => [`Silence ${id} has ended.`]);
}

export async function digestCommand(flags: Flags & DigestOptions): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  const job = digest({ ...flags, log: terminal.log });
  const { quarantines } = await terminal.show(job, (made) => [renderDigest(made, terminal.style)]);
  process.exitCode = +quarantines.some(({ incidents }) => incidents.length > 0);
}

function printer(terminal: Terminal): (delivery: Delivery) => void {
  return (delivery) => terminal.say(delivery, renderDelivery(delivery));
}

function durationOf(flag: string, text: string | undefined): number | undefined {
  const lengthMs = text === undefined ? undefined : readDuration(text);
  if (text === undefined || lengthMs !== undefined) return lengthMs;
  throw new SentinelError('usage', `${flag} takes a duration such as 30s or 5m, not "${text}".`);
}
