import { readDuration } from '../core/contract/values.ts';
import { SentinelError } from '../core/errors.ts';
import { type DashboardOptions, dashboardAddress, openDashboard } from './dashboard.ts';
import { surroundingsOf } from './pager.ts';
import { withContextAndLineage } from './with-lineage.ts';
import type { BusOptions, ContractOptions } from './workspace.ts';

export interface ServeOptions extends ContractOptions, BusOptions, DashboardOptions {
  /** At its start it reads the verdicts written within this duration. Default 35d. */
  readonly since?: string;
  /** Stops it. */
  readonly signal?: AbortSignal;
}

/** Serves the dashboard, live from the verdict and alert topics, until the signal aborts. */
export async function serve(options: ServeOptions): Promise<void> {
  const { since = '35d', signal } = options;
  const lengthMs = readDuration(since);
  if (lengthMs === undefined)
    throw new SentinelError('usage', `--since takes a duration such as 7d or 12h, not "${since}".`);
  const address = dashboardAddress(options);
  await withContextAndLineage(options, async (context) => {
    const dashboard = await openDashboard(context, address, options, {
      sinceMs: Date.now() - lengthMs,
      command: surroundingsOf(context.contract, options).command,
    });
    await dashboard.serveUntil(signal);
  });
}
