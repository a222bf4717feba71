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
import { openEmbeddedLog } from '../bus/embedded/index.ts';
import { buildContract, type Contract } from '../core/contract/contract.ts';
import type { SentinelEvent } from '../core/events.ts';
import { CleanReader, type CleanReading } from './demo-clean-reader.ts';
import { Stage } from './demo-stage.ts';
import { type BusOptions, connect, contextOf, type Listeners } from './workspace.ts';

export interface DemoOptions extends Partial<EstateOptions>, Omit<BusOptions, 'folder'>, Listeners {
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
  const folder = options.brokers ? undefined : await mkdtemp(join(tmpdir(), 'sentinel-demo-'));
  try {
    const log = folder === undefined ? undefined : await openEmbeddedLog(folder, { sync: false });
    const bus = log ?? (await connect(contract, options));
    try {
      const scorer = new Scorer(estate);
      const reader = new CleanReader(bus, contract);
      const onEvent = (event: SentinelEvent): void => {
        scorer.add(event);
        reader.add(event);
        options.onEvent?.(event);
      };
      const context = {
        ...contextOf(contract, bus, { onEvent }),
        replayCommand: () => rerun(estate, options),
      };
      await new Stage(context, estate, reader, log).play(options);
      return { ...scorer.finish(), cleanReader: await reader.finish(context) };
    } finally {
      await bus.close();
    }
  } finally {
    if (folder !== undefined) await rm(folder, { recursive: true, force: true });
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
