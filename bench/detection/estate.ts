/** The stream demo over many seeds. It runs the demo's rows, engine and clock, and leaves out the log and the gate. */

import { effectsOf, matches } from '../../producers/estate/effects.ts';
import { covers } from '../../producers/estate/incidents.ts';
import { createEstate, Scorer } from '../../producers/estate/index.ts';
import { TABLE_NAMES } from '../../producers/estate/tables.ts';
import { parseBatch } from '../../src/codecs/record-batch.ts';
import { median } from '../../src/core/baselines/recent.ts';
import { buildContract, type Contract, tableOf } from '../../src/core/contract/contract.ts';
import { planOf } from '../../src/core/contract/table.ts';
import { Closer } from '../../src/core/engine/closer.ts';
import { freshScript } from '../../src/core/engine/decisions.ts';
import { TableEngine } from '../../src/core/engine/table-engine.ts';
import type { Alert, SentinelEvent } from '../../src/core/events.ts';
import { parentKeysOf } from '../../src/core/keys/parent-keys.ts';
import { MINUTE_MS } from '../../src/core/time/zone.ts';
import { SchemaCatalog } from '../../src/runtime/schemas/index.ts';
import { connect } from '../../test/simulation/memory-bus.ts';
import { MemoryLog } from '../../test/simulation/memory-log.ts';

export const DAYS = 60;
/** Leaves arrears at about 440 rows a window, like invoices. */
export const ARREARS_SCALE = 0.05;

export async function estate(seeds: number) {
  const runs = [];
  for (let seed = 1; seed <= seeds; seed++) runs.push(await play(seed));
  const incidents = runs.flatMap((run) => run.incidents).filter(({ passesThreshold }) => passesThreshold);
  const falsePages = runs.flatMap((run) => run.falsePages);
  const tables = TABLE_NAMES.map((table) => {
    const own = incidents.filter((incident) => incident.table === table);
    const delays = own.flatMap(({ detectMs }) => detectMs ?? []);
    const pages = runs.map((run) => run.falsePages.filter((page) => page.table === table).length);
    return {
      table,
      incidents: own.length,
      caught: delays.length,
      medianMinutes: median(delays) / MINUTE_MS,
      meanFalsePages: pages.reduce((sum, each) => sum + each) / seeds,
      mostFalsePages: Math.max(...pages),
    };
  });
  const missed = incidents.filter(({ caught }) => !caught);
  return { caughtShare: 1 - missed.length / incidents.length, tables, missed, falsePages };
}

async function play(seed: number) {
  const world = createEstate({
    seed,
    days: DAYS,
    cadence: 'stream',
    storm: false,
    arrearsScale: ARREARS_SCALE,
  });
  const contract = buildContract(world.contract);
  const scorer = new Scorer(world);
  const pages: Alert[] = [];
  const publish = (events: readonly SentinelEvent[]): void => {
    for (const event of events) {
      scorer.add(event);
      if (event.type === 'alert' && event.state === 'opened') pages.push(event);
    }
  };
  const checkers: Checker[] = [];
  for (const name of TABLE_NAMES) checkers.push(new Checker(contract, name, world.nowMs, checkers, publish));
  for (const { nowMs, writes } of world.ticks()) {
    for (const { topic, batches } of writes)
      await checkers[TABLE_NAMES.indexOf(topic as never)].read(batches);
    for (const checker of checkers) checker.look(nowMs);
  }
  const effects = effectsOf(world.settings, world.ledger.incidents);
  const explained = (page: Alert): boolean =>
    Date.parse(page.start) >= world.settings.endMs ||
    effects.some((effect) => covers(effect, Date.parse(page.start)) && matches(effect, page.table, page));
  return { incidents: scorer.finish().incidents, falsePages: pages.filter((page) => !explained(page)) };
}

class Checker {
  private readonly engine: TableEngine;
  private readonly closer: Closer;
  private readonly scanner: ReturnType<SchemaCatalog['scanner']>;

  constructor(
    contract: Contract,
    name: string,
    startMs: number,
    private readonly all: readonly Checker[],
    private readonly publish: (events: readonly SentinelEvent[]) => void,
  ) {
    const table = tableOf(contract, name);
    const state = { closedThroughMs: null, scripts: [freshScript(0, table.rules, null, false)], judge: null };
    this.engine = new TableEngine(contract, table, state, { source: 'log', replayCommand: () => '' });
    this.closer = new Closer(this.engine, null, startMs);
    const catalog = new SchemaCatalog({ bus: connect(new MemoryLog()), topic: contract.topics.schemas });
    this.scanner = catalog.scanner(table, planOf(table.reads, table.rules));
  }

  async read(batches: readonly Buffer[]): Promise<void> {
    const { table, bookers } = this.engine;
    for (const bytes of batches) {
      bytes.writeBigInt64BE(BigInt(bookers[0].offset + bookers[0].heldRecords));
      const batch = parseBatch(bytes);
      await (await this.scanner).scan([batch], 0, Infinity, (block) => {
        const keys = table.asParent && parentKeysOf(block, table.asParent.parts, table.reads.length);
        for (const { engine } of this.all) if (keys) engine.parents.get(table.name)?.add(keys);
        this.closer.ingest(0, block, batch.maxTimestamp);
      });
    }
  }

  look(atMs: number): void {
    const { engine, closer } = this;
    closer.tick({ atMs, caughtUp: [true] });
    for (let window = engine.readyWindow(); window !== undefined; window = engine.readyWindow()) {
      const neededMs = engine.table.grid.startOf(window + 1) + engine.table.rules.graceMs;
      const parents = this.all.filter((other) => engine.parents.has(other.engine.table.name));
      if (!parents.every((parent) => parent.closer.quiet || parent.closer.progressMs() >= neededMs)) break;
      const idle = engine.table.grid.startOf(window + 1) <= (closer.state.idleThroughMs ?? -Infinity);
      this.publish(engine.close(window, { idle, backfill: false }).events);
    }
    const silence = closer.silence();
    if (silence) this.publish(engine.interject(silence, false));
  }
}
