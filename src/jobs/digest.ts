import { parseTime } from '../codecs/time-text.ts';
import { readDuration, suggest } from '../core/contract/values.ts';
import { SentinelError } from '../core/errors.ts';
import { buildDigest, type Digest, narrowDigest } from '../sinks/digest.ts';
import { surroundingsOf } from './pager.ts';
import { withContextAndLineage } from './with-lineage.ts';
import type { BusOptions, ContractOptions } from './workspace.ts';

export interface DigestOptions extends ContractOptions, BusOptions {
  /** Covers the verdicts written since this time, or within this duration. Default 24h. */
  readonly since?: string;
  /** Only this owner's tables, reports and models. */
  readonly owner?: string;
}

/** Warnings, open quarantines and unknown checks. It sends and changes nothing. */
export function digest(options: DigestOptions): Promise<Digest> {
  return withContextAndLineage(options, async (context) => {
    const { contract } = context;
    const { since = '24h', owner } = options;
    const toMs = context.now();
    const lengthMs = readDuration(since);
    const fromMs = lengthMs === undefined ? parseTime(since, contract.paging.zone) : toMs - lengthMs;
    if (!(fromMs <= toMs)) {
      throw new SentinelError('usage', `--since takes a duration such as 3d or a past time, not "${since}".`);
    }
    const owners = [
      ...new Set(
        [...contract.tables.values(), ...contract.lineage.nodes.values()].flatMap((each) => each.owner ?? []),
      ),
    ];
    if (owner !== undefined && !owners.includes(owner)) {
      throw new SentinelError('usage', `No table has the owner "${owner}". ${suggest(owner, owners)}`.trim());
    }
    const command = surroundingsOf(contract, options).command('digest', '--since', since);
    const whole = await buildDigest(context, { fromMs, toMs, command });
    return owner === undefined ? whole : narrowDigest(whole, (entry) => entry.owner === owner);
  });
}
