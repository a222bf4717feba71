import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import {
  createEstate,
  type Estate,
  type EstateOptions,
  type Scorecard,
  Scorer,
} from '../../producers/estate/index.ts';
import { REPORTS } from '../../producers/estate/reports.ts';
import { type EmbeddedLog, openEmbeddedLog } from '../bus/embedded/index.ts';
import { buildContract, type Contract } from '../core/contract/contract.ts';
import type { SentinelEvent } from '../core/events.ts';
import type { Address } from '../runtime/http.ts';
import type { Context } from '../runtime/task.ts';
import { type DashboardOptions, dashboardAddress, openDashboard } from './dashboard.ts';
import { CleanReader, type CleanReading } from './demo-clean-reader.ts';
import { Stage } from './demo-stage.ts';
import { describeResult } from './report-sheets.ts';
import { type HtmlOptions, withReports } from './reports.ts';
import { type BusOptions, connect, contextOf, type Listeners } from './workspace.ts';

export interface DemoOptions
  extends Partial<EstateOptions>,
    Omit<BusOptions, 'folder'>,
    Listeners,
    HtmlOptions,
    DashboardOptions {
  /** Serve the dashboard while the demo plays, and afterwards until the signal aborts. */
  readonly serve?: boolean;
  /** Called when the last day is judged, which with `serve` is long before it returns. */
  onScored?(result: DemoResult): void;
  readonly signal?: AbortSignal;
}

export interface DemoResult extends Scorecard {
  /** What a reader of the gated tables' clean topics saw. */
  cleanReader: CleanReading;
}

/** Gating the two large tables would only make the demo slower. */
const GATED = ['customers', 'payments'];

/** Generates the estate, judges it in simulated time, and marks the checker against what was injected. */
export async function demo(options: DemoOptions = {}): Promise<DemoResult> {
  const { seed = 42, days = 10, cadence = 'stream', storm = false } = options;
  const estate = createEstate({ ...options, seed, days, cadence, storm });
  const contract = contractOf(estate, options.brokers !== undefined);
  const address = options.serve ? dashboardAddress(options) : undefined;
  const folder = options.brokers ? undefined : await mkdtemp(join(tmpdir(), 'sentinel-demo-'));
  try {
    const log = folder === undefined ? undefined : await openEmbeddedLog(folder, { sync: false });
    const bus = log ?? (await connect(contract, options));
    try {
      const context = { ...contextOf(contract, bus, {}), replayCommand: () => rerun(estate, options) };
      const scored = async (): Promise<DemoResult> => {
        const result = await withReports(options, (report) =>
          report(contract, (heard) => play(context, estate, log, heard)),
        );
        options.onScored?.(result);
        return result;
      };
      return await (address ? serving(context, address, options, scored) : scored());
    } finally {
      await bus.close();
    }
  } finally {
    if (folder !== undefined) await rm(folder, { recursive: true, force: true });
  }
}

async function play(
  { contract, bus, replayCommand }: Context,
  estate: Estate,
  log: EmbeddedLog | undefined,
  options: DemoOptions,
): Promise<DemoResult> {
  const scorer = new Scorer(estate);
  const reader = new CleanReader(bus, contract);
  const onEvent = (event: SentinelEvent): void => {
    scorer.add(event);
    reader.add(event);
    options.onEvent?.(event);
  };
  const context = { ...contextOf(contract, bus, { onEvent }), replayCommand };
  await new Stage(context, estate, reader, log).play(options);
  return { ...scorer.finish(), cleanReader: await reader.finish(context) };
}

async function serving(
  context: Context,
  address: Address,
  options: DemoOptions,
  scored: () => Promise<DemoResult>,
): Promise<DemoResult> {
  let result: DemoResult | undefined;
  const dashboard = await openDashboard(context, address, options, {
    isBusy: () => !result,
    sheets: () => (result ? describeResult(result).sheets : []),
  });
  try {
    result = await scored();
    return result;
  } finally {
    await dashboard.serveUntil(result ? options.signal : AbortSignal.abort());
  }
}

/** On a shared cluster each run gets its own name and input topics, so that it never meets an earlier run's rows. */
function contractOf({ contract }: Estate, shared: boolean): Contract {
  const name = shared ? `${contract.name}-${randomBytes(3).toString('hex')}` : contract.name;
  const tables = Object.entries(contract.tables).map(([table, settings]) => [
    table,
    { ...settings, topic: shared ? `${name}.${table}` : table, gate: GATED.includes(table) },
  ]);
  const reports = Object.fromEntries(REPORTS.map(({ name, reads }) => [name, { reads }]));
  return buildContract({
    ...contract,
    name,
    history: '1d',
    lineage: { reports },
    tables: Object.fromEntries(tables),
  });
}

function rerun({ settings }: Estate, { probabilities = {}, volumeWarn, arrearsScale }: DemoOptions): string {
  const { seed, days, cadence, storm } = settings;
  const flags = [
    ...Object.entries({ seed, days, cadence, 'vol-warn': volumeWarn, 'arrears-scale': arrearsScale }),
    ...Object.entries(probabilities).map(([kind, chance]) => [`p-${kind}`, chance]),
  ].flatMap(([flag, value]) => (value === undefined ? [] : [`--${flag} ${value}`]));
  return `sentinel demo ${flags.join(' ')}${storm ? ' --storm' : ''}`;
}
