import { type Check, idOf } from '../core/checks/check.ts';
import { tableOf } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { suggest } from '../core/contract/values.ts';
import { acceptNorms } from '../core/engine/acceptance.ts';
import { Judge } from '../core/engine/judge.ts';
import { SentinelError } from '../core/errors.ts';
import type { CheckResult } from '../core/events.ts';
import { loginName } from '../runtime/audit/who.ts';
import { readTableState } from '../runtime/state/checkpoint.ts';
import type { Context } from '../runtime/task.ts';
import { carryOut } from './carry-out.ts';
import { type BusOptions, type ContractOptions, withContext } from './workspace.ts';

export interface AcceptRequest {
  readonly table: string;
  /** Default: every check that is firing or has an open incident. */
  readonly check?: string;
  readonly column?: string;
  /** Default: the user's login name. */
  readonly who?: string;
  readonly why?: string;
  readonly dryRun?: boolean;
}

export type AcceptOptions = ContractOptions & BusOptions & AcceptRequest;

type Named = Pick<CheckResult, 'check' | 'column'>;

export interface AcceptResult {
  type: 'accept';
  table: string;
  accepted: Named[];
  /** Firing against a norm that the contract prints, which only an edit can change. */
  printed: Named[];
  /** The incidents that it ends. */
  incidents: string[];
  /** `queued`: it is recorded, and a running instance has yet to carry it out. */
  state: 'dry run' | 'nothing to do' | 'done' | 'queued';
}

/** Takes what a table's checks are firing on as their norm. Asking twice changes nothing more. */
export function accept(options: AcceptOptions): Promise<AcceptResult> {
  return withContext(options, (context) => acceptIn(context, options));
}

export async function acceptIn(context: Context, request: AcceptRequest): Promise<AcceptResult> {
  const { who = loginName(), why = '' } = request;
  if (!who.trim()) throw new SentinelError('usage', 'Say who decides, with --who.');
  const table = tableOf(context.contract, request.table);
  const chosen = choose(table, request);
  const { checkpoint } = await readTableState(context.bus, context.contract, table, false);
  const judge = new Judge(table, checkpoint?.engine.judge ?? null);
  const { checks: memories, incidents } = judge.save();
  const firing = chosen.filter((check) => judge.isFiring(check));
  // A check that is asked for by name may fire only at some hours, and be quiet now.
  const wanted = request.check === undefined ? firing : chosen;
  const accepted = acceptNorms(table.checks, memories, wanted.map(idOf));
  const checks = accepted.map(idOf);
  const result = {
    type: 'accept',
    table: table.name,
    accepted: accepted.map(named),
    printed: firing.filter((check) => (!check.accept || check.exact) && !accepted.includes(check)).map(named),
    incidents: incidents
      .filter(({ culprits, halt }) => !halt && culprits.every(({ id }) => checks.includes(id)))
      .map(({ id }) => id),
  } as const;
  if (checks.length === 0) return { ...result, state: 'nothing to do' };
  if (request.dryRun) return { ...result, state: 'dry run' };
  const asked = { table: table.name, who, why: why.trim() || 'no reason given' };
  return { ...result, state: await carryOut(context, { ...asked, action: 'accept', checks }) };
}

function choose({ name, checks }: Table, { check, column }: AcceptRequest): readonly Check[] {
  const refuse = (what: string, known: (string | undefined)[], given: string): SentinelError =>
    new SentinelError(
      'usage',
      `${name} has no ${what} "${given}". ${suggest(given, [...new Set(known.flatMap((each) => each ?? []))])}`,
    );
  const ofKind = checks.filter((each) => check === undefined || each.name === check);
  if (check !== undefined && ofKind.length === 0)
    throw refuse(
      'check',
      checks.map((each) => each.name),
      check,
    );
  const chosen = ofKind.filter((each) => column === undefined || each.column === column);
  if (column !== undefined && chosen.length === 0)
    throw refuse(
      `${check ?? 'check'} on column`,
      ofKind.map((each) => each.column),
      column,
    );
  return chosen;
}

function named({ name: check, column }: Check): Named {
  return column === undefined ? { check } : { check, column };
}
