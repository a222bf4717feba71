/** A table's standing and trusted release, and what a person can do about them. */
import { SentinelError } from '../core/errors.ts';
import { isHalted } from '../core/policy/halt.ts';
import { NO_KEY, signerOf, trustedKeysOf } from '../runtime/audit/keys.ts';
import { freshLedger, type LedgerState } from '../runtime/audit/ledger.ts';
import { readManifest } from '../runtime/audit/lines.ts';
import type { Standing, TrustedRelease } from '../runtime/audit/records.ts';
import { pointerTo } from '../runtime/audit/run.ts';
import { standingOf } from '../runtime/audit/standing.ts';
import { loginName } from '../runtime/audit/who.ts';
import type { Request } from '../runtime/state/commands.ts';
import { type AuditOptions, type AuditPlace, withAudit } from './audit-place.ts';

export interface DecisionOptions extends AuditOptions {
  readonly table: string;
  /** Default: the user's login name. */
  readonly who?: string;
  readonly why?: string;
}

export interface DecisionResult {
  type: 'resume' | 'rollback' | 'seal';
  table: string;
  /** `queued`: it is recorded, and a running instance has yet to carry it out. */
  state: 'nothing to do' | 'done' | 'queued';
  standing: Standing;
}

/** Each table's trusted release, and the actions that are in force. */
export function trusted(options: AuditOptions): Promise<Standing[]> {
  return withAudit(options, async ({ contract, tables }) =>
    tables.map(({ table, state }) => standingOf(contract, table, state ?? freshLedger(), Date.now())),
  );
}

/** Ends a table's S3 incidents, so that it publishes again, and thaws its releases. */
export function resume(options: DecisionOptions): Promise<DecisionResult> {
  return decide('resume', options, ({ stance, frozen }, asked) => {
    const halted = isHalted(stance.halted);
    return halted || frozen ? { ...asked, action: 'resume', incidents: stance.halting } : undefined;
  });
}

/** Points readers at a signed release, by default the last, and freezes the table's releases there. */
export function rollback(options: DecisionOptions & { readonly to?: number }): Promise<DecisionResult> {
  return decide('rollback', options, async ({ signed, trusted, frozen }, asked, place) => {
    const to = await signedRelease(place, options.table, options.to ?? signed?.release ?? 1);
    return frozen && trusted?.release === to.release ? undefined : { ...asked, action: 'rollback', to };
  });
}

/** Seals the windows of a topic that have passed since its last release. For files, see `check`'s `seal`. */
export function seal(options: DecisionOptions): Promise<DecisionResult> {
  return decide('seal', options, ({ run }, asked, { contract }) => {
    if (!signerOf(contract)) throw new SentinelError('usage', `Cannot seal a release: ${NO_KEY}.`);
    return run ? { ...asked, action: 'seal' } : undefined;
  });
}

type Asked = Pick<Request, 'table' | 'who' | 'why'>;

function decide(
  type: DecisionResult['type'],
  options: DecisionOptions,
  requestOf: (
    state: LedgerState,
    asked: Asked,
    place: AuditPlace,
  ) => Promise<Request | undefined> | Request | undefined,
): Promise<DecisionResult> {
  const { who = loginName(), why = '' } = options;
  if (!who.trim()) return Promise.reject(new SentinelError('usage', 'Say who decides, with --who.'));
  return withAudit(options, async (place) => {
    const [{ table, state: before = freshLedger() }] = place.tables;
    const request = await requestOf(
      before,
      { table: table.name, who, why: why.trim() || 'no reason given' },
      place,
    );
    const state = request ? await place.ask(request) : 'nothing to do';
    const after = (await place.store.state(table.name)) ?? before;
    return { type, table: table.name, state, standing: standingOf(place.contract, table, after, Date.now()) };
  });
}

async function signedRelease(
  { contract, store }: AuditPlace,
  table: string,
  release: number,
): Promise<TrustedRelease> {
  const keys = trustedKeysOf(contract);
  for await (const line of store.manifests(table)) {
    if (!line.includes(`"release":${release},`)) continue;
    const read = readManifest(line, keys);
    if (read.fault === undefined) return pointerTo(read.manifest);
    throw new SentinelError(
      'corrupt',
      `The manifest of release ${release} ${read.fault}. Run "sentinel audit verify".`,
    );
  }
  throw new SentinelError(
    'usage',
    `${table} has no signed release ${release}. "sentinel audit releases" lists them.`,
  );
}
