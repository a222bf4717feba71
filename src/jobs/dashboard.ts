/** The dashboard on an open bus, for `serve` and `demo --serve`. */
import { once } from 'node:events';
import { SentinelError } from '../core/errors.ts';
import { type Address, listen, parseAddress } from '../runtime/http.ts';
import type { Context } from '../runtime/task.ts';
import type { Surroundings } from '../sinks/story.ts';
import { Board } from '../web/board.ts';
import { documentOf, readBundle } from '../web/document.ts';
import { requireToken } from '../web/guard.ts';
import type { Decision, DecisionOutcome, Sheet } from '../web/model.ts';
import { routesOf } from '../web/routes.ts';
import { Watch } from '../web/watch.ts';
import { releaseIn } from './release.ts';
import { type BusOptions, SILENT } from './workspace.ts';

const DEFAULT_PORT = 8080;
const HISTORY_BYTES = 128 * 2 ** 20;

export interface DashboardOptions extends Pick<BusOptions, 'log'> {
  /** PORT, on loopback, or HOST:PORT. Default 8080. */
  readonly listen?: string | number;
  /** Needed on any address but loopback. Default: the variable SENTINEL_TOKEN. */
  readonly token?: string;
  /** Refuse to clear, release or discard. */
  readonly readOnly?: boolean;
  onListening?(url: string): void;
  /** Called once the topics have been read to their ends. */
  onReady?(): void;
}

interface Scene {
  readonly sinceMs?: number;
  /** Absent where no checker runs that a command could reach. */
  readonly command?: Surroundings['command'];
  /** While this is true, decisions are refused. */
  isBusy?(): boolean;
  sheets?(): Sheet[];
}

/** Refuses an open address without a token, before anything is connected. */
export function dashboardAddress(options: DashboardOptions): Address {
  const address = parseAddress(options.listen ?? DEFAULT_PORT);
  requireToken(address.host, tokenOf(options));
  return address;
}

function tokenOf({ token = process.env.SENTINEL_TOKEN }: DashboardOptions): string | undefined {
  return token?.trim() || undefined;
}

export async function openDashboard(
  context: Context,
  address: Address,
  options: DashboardOptions,
  { sinceMs, command, isBusy, sheets }: Scene,
): Promise<{ serveUntil(signal?: AbortSignal): Promise<void> }> {
  const { log = SILENT, readOnly = false } = options;
  const board = new Board(context.contract, HISTORY_BYTES, command);
  const watch = new Watch(context, board, { log, sinceMs, expectsChecker: command !== undefined });
  let deciding: Promise<unknown> | undefined;

  const decide = async (decision: Decision): Promise<DecisionOutcome> => {
    if (readOnly) throw new SentinelError('denied', 'This dashboard is read-only. Use "sentinel release".');
    if (decision.dryRun) return releaseIn(context, decision);
    // With no checker running, a decision does the checker's work itself, and two would fence each other.
    if (deciding || isBusy?.())
      throw new SentinelError('busy', 'Other work is under way. Try again in a moment.');
    const result = releaseIn(context, decision);
    deciding = result;
    const outcome = await result.finally(() => {
      deciding = undefined;
    });
    log.info({ ...decision, state: outcome.state }, 'a person decided');
    await watch.refresh();
    return outcome;
  };

  const routes = routesOf({
    watch,
    decide,
    document: documentOf(await readBundle()),
    token: tokenOf(options),
    overview: () => ({ ...watch.overview(!readOnly && !isBusy?.()), sheets: sheets?.() ?? [] }),
  });
  const listener = await listen(address, routes, log);
  const stop = new AbortController();
  // Not awaited at the close: a call to a broker that is down ends only when the bus is closed.
  void watch.follow(stop.signal, options.onReady);
  options.onListening?.(listener.url);
  return {
    async serveUntil(signal = new AbortController().signal) {
      if (!signal.aborted) await once(signal, 'abort');
      stop.abort();
      await listener.close();
      await deciding?.catch(() => {});
    },
  };
}
