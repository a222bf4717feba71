/** How long a table with many keys goes unjudged when its instance stops or is killed. */
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import avsc from 'avsc';
import type { Bus } from '../src/bus/port.ts';
import { BatchBuilder } from '../src/codecs/batch-builder.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../src/core/time/zone.ts';
import { linesOf, SENTINEL, start } from './measure.ts';
import { START_MS } from './shapes.ts';
import { printRow, whole } from './table.ts';

const SCHEMA = {
  type: 'record',
  name: 'Node',
  fields: ['id', 'parent', 'at'].map((name) => ({ name, type: 'long' })),
};
const SESSION_SECONDS = 10;
const BEAT_MS = 200;
const GIVE_UP_MS = 3 * MINUTE_MS;

/** The table refers to itself, so each key is restored twice: for duplicates and as a parent. */
export async function takeover(bus: Bus, brokers: string, scratch: string, keys: number): Promise<void> {
  const name = `takeover-${process.pid}`;
  const nodes = {
    topic: name,
    schema: 'node.avsc',
    time: 'at',
    key: ['id'],
    references: [{ columns: ['parent'], to: 'nodes' }],
  };
  const contract = join(scratch, 'takeover.yaml');
  writeFileSync(join(scratch, 'node.avsc'), JSON.stringify(SCHEMA));
  // No key may pass the horizon while the heartbeat rows move event time on.
  const tables = { nodes: { ...nodes, duplicates: { within: '30d' } } };
  writeFileSync(
    contract,
    JSON.stringify({ name, kafka: { brokers: [brokers], sessionTimeout: `${SESSION_SECONDS}s` }, tables }),
  );
  await bus.ensureTopics([{ name, partitions: 1 }]);

  const type = avsc.Type.forSchema(SCHEMA as avsc.Schema);
  let id = 0;
  const send = (rows: number, timeOf: (id: number) => number): Promise<void> => {
    const builder = new BatchBuilder();
    for (const last = id + rows; id < last; id++)
      builder.add(null, type.toBuffer({ id, parent: id >> 1, at: timeOf(id) }), Date.now());
    return bus.append([{ topic: name, partition: 0, batches: builder.finish() }]);
  };
  while (id < keys) await send(100_000, (each) => START_MS + Math.floor((each * 20 * HOUR_MS) / keys));

  const stop = new AbortController();
  const heartbeat = (async () => {
    for (; !stop.signal.aborted; await delay(BEAT_MS))
      await send(1, (each) => START_MS + DAY_MS + (each - keys) * 15 * MINUTE_MS);
  })();
  const instances = [0, 1, 2].map(() => new Instance(contract));
  try {
    await instances[0].begin().judging;
    for (const [at, signal] of (['SIGTERM', 'SIGKILL'] as const).entries()) {
      const next = instances[at + 1].begin();
      while ((await bus.members(name)) < 2) await delay(BEAT_MS);
      await delay(2000);
      const stoppedMs = performance.now();
      await instances[at].end(signal);
      const seconds = ((await next.judging) - stoppedMs) / 1000;
      const note = signal === 'SIGKILL' ? `includes the session timeout of ${SESSION_SECONDS} s` : '';
      printRow(`takeover after ${signal}`, { Keys: whole(keys), Seconds: seconds.toFixed(2) }, note);
    }
  } finally {
    stop.abort();
    await Promise.all([heartbeat, ...instances.map((instance) => instance.end('SIGKILL'))]);
  }
}

class Instance {
  /** When it printed its first verdict on a heartbeat row. */
  judging = Promise.resolve(0);
  private child: ReturnType<typeof start> | undefined;

  constructor(private readonly contract: string) {}

  begin(): this {
    const child = start([SENTINEL, 'run', '-c', this.contract, '--json']);
    this.child = child;
    child.stderr?.pipe(process.stderr);
    this.judging = new Promise((resolve, reject) => {
      setTimeout(() => reject(new Error('No verdict came.')), GIVE_UP_MS).unref();
      (async () => {
        for await (const line of linesOf(child)) {
          const event = JSON.parse(line);
          if (event.type === 'verdict' && Date.parse(event.start) >= START_MS + DAY_MS)
            resolve(performance.now());
        }
      })().catch(reject);
    });
    return this;
  }

  async end(signal: NodeJS.Signals): Promise<void> {
    const { child } = this;
    this.child = undefined;
    if (child?.kill(signal)) await once(child, 'exit');
  }
}
