/** Judges a sample under a draft, to see which checks would have paged. */
import { buildContract, tableOf } from '../contract/contract.ts';
import { planOf } from '../contract/table.ts';
import { freshScript } from '../engine/decisions.ts';
import { TableEngine } from '../engine/table-engine.ts';
import type { CheckResult } from '../events.ts';
import { parentKeysOf } from '../keys/parent-keys.ts';
import { type Draft, settingsOf } from './draft.ts';
import type { Parent } from './references.ts';

const MOST_WINDOWS = 3000;
/** As in a contract that does not say. */
const HEALTHY_WINDOWS_TO_CLEAR = 4;

export interface Conduct {
  /** Windows in which it warned or was critical. */
  fired: number;
  critical: number;
  /** The highest value of any window. */
  worst: number;
  /** Incidents that it would have opened. */
  pages: number;
  healthyRun: number;
}

export class Trial {
  windows = 0;
  spanMs = 0;
  private readonly conduct = new Map<string, Conduct>();

  of(check: string, column = ''): Conduct {
    const name = `${check} ${column}`;
    const conduct = this.conduct.get(name) ?? {
      fired: 0,
      critical: 0,
      worst: 0,
      pages: 0,
      healthyRun: Infinity,
    };
    this.conduct.set(name, conduct);
    return conduct;
  }

  note({ check, column, outcome, value }: CheckResult): void {
    if (outcome === 'unknown') return;
    const conduct = this.of(check, column);
    conduct.worst = Math.max(conduct.worst, value ?? 0);
    const isOpen = conduct.healthyRun < HEALTHY_WINDOWS_TO_CLEAR;
    if (outcome === 'ok') conduct.healthyRun++;
    else conduct.fired++;
    if (outcome === 'critical') conduct.critical++;
    if (outcome === 'critical' && !isOpen) conduct.pages++;
    if (outcome === 'critical' || (outcome === 'warn' && isOpen)) conduct.healthyRun = 0;
  }
}

export function tryOut(draft: Draft, parents: readonly Parent[], timezone: string, nowMs: number): Trial {
  const { name, sample } = draft.seen;
  const used = parents.filter((parent) =>
    draft.references.some(({ value }) => value.to === parent.draft.seen.name),
  );
  const keysOnly = used.map((parent) => [parent.draft.seen.name, { key: parent.key, topic: 'sample' }]);
  const contract = buildContract({
    timezone,
    tables: { ...Object.fromEntries(keysOnly), [name]: { ...settingsOf(draft), topic: 'sample' } },
  });
  const table = tableOf(contract, name);
  const script = freshScript(0, table.rules, null, false);
  // Read as a file, the partitions may follow one another without making rows late.
  const engine = new TableEngine(
    contract,
    table,
    { closedThroughMs: null, scripts: [script], judge: null },
    { source: 'file', replayCommand: () => '', trusts: (timeMs) => timeMs > 0 && timeMs <= nowMs },
  );
  const { columns } = planOf(table.reads, table.rules);
  for (const { block } of sample.parts) engine.ingest(0, sample.view(block, columns), nowMs);
  engine.raise(0, -Infinity, nowMs);
  for (const parent of used) {
    const time = parent.draft.timing.time.value;
    const reads = planOf(
      parent.key.map((column) => ({ column, as: 'key' })),
      { ...table.rules, time },
    ).columns;
    const timeVector = parent.draft.timing.static ? undefined : parent.key.length;
    const index = engine.parents.get(parent.draft.seen.name);
    for (const { block } of parent.sample.parts)
      index?.add(parentKeysOf(parent.sample.view(block, reads), [...parent.key.keys()], timeVector));
  }

  const trial = new Trial();
  const last = engine.windows.lastIndex;
  if (last === undefined) return trial;
  // The last window is left open: the sample ends somewhere inside it.
  engine.raise(0, table.grid.startOf(last), nowMs);
  for (let window = engine.readyWindow(); window !== undefined; window = engine.readyWindow()) {
    const { verdict } = engine.close(window, { idle: false, backfill: false });
    for (const result of verdict.checks) trial.note(result);
    trial.spanMs += table.grid.sizeMs;
    if (++trial.windows === MOST_WINDOWS) break;
  }
  return trial;
}
