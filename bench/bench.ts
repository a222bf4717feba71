/** What the sections of one benchmark share: its settings, a scratch folder and, once asked for, a broker. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connectKafka } from '../src/bus/kafka/index.ts';
import type { Bus } from '../src/bus/port.ts';
import { startKafka } from '../test/support/kafka/cluster.ts';
import { Dataset } from './dataset.ts';
import { SHAPES, type Shape } from './shapes.ts';

interface Kafka {
  readonly bus: Bus;
  /** Joined by commas. */
  readonly brokers: string;
  stop(): Promise<void>;
}

export class Bench {
  readonly scratch = mkdtempSync(join(tmpdir(), 'sentinel-bench-'));
  private started: Promise<Kafka> | undefined;
  private datasets = 0;
  /** Keeps names apart on a cluster that outlives the benchmark. */
  private readonly id = Date.now().toString(36);

  constructor(
    readonly rows: number,
    readonly runs: number,
  ) {
    process.once('exit', () => rmSync(this.scratch, { recursive: true, force: true }));
  }

  dataset(rows: number, shape: Shape = SHAPES.plain, startMs?: number): Dataset {
    return new Dataset(this.scratch, `bench-${this.id}-${++this.datasets}`, shape, rows, startMs);
  }

  kafka(): Promise<Kafka> {
    this.started ??= startKafka({ jvm: ['-Xmx1g'] }).then(async ({ brokers, stop }) => ({
      bus: await connectKafka({ brokers, clientId: 'bench' }),
      brokers: brokers.join(),
      stop,
    }));
    return this.started;
  }

  async close(): Promise<void> {
    const kafka = await this.started?.catch(() => undefined);
    await kafka?.bus.close();
    await kafka?.stop();
  }
}
