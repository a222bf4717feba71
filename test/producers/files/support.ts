import { onTestFinished } from 'vitest';
import { produceFiles } from '../../../producers/files/index.ts';
import { openEmbeddedLog } from '../../../src/bus/embedded/index.ts';
import { recordsOf } from '../../../src/codecs/record-batch.ts';
import { SchemaCatalog } from '../../../src/runtime/schemas/index.ts';
import { folder, planOf, read, rowsOf } from '../../codecs/files/support.ts';

export const NOW = Date.UTC(2030, 0, 1);

export function tableOf(path, entries, settings = {}) {
  const name = settings.name ?? 'rows';
  const plan = planOf(entries, settings.timezone);
  const file = { wanted: plan.columns.map(({ column }) => column), ...settings.file };
  const time = plan.columns.find(({ as }) => as === 'time')?.column;
  const paths = [path].flat();
  return {
    name,
    topic: name,
    paths,
    plan,
    time,
    static: false,
    stampWithEventTime: false,
    ...settings,
    file,
  };
}

export async function openLog(given?, schemaTopic = 'schemas') {
  const bus = given ?? (await openEmbeddedLog(folder()));
  onTestFinished(() => bus.close());
  const catalog = new SchemaCatalog({ bus, topic: schemaTopic });

  async function batches(topic, partition = 0) {
    const all = [];
    for (let offset = 0; ; ) {
      const [fetched] = await bus.fetch([{ topic, partition, offset }], { maxBytes: 1 << 24, waitMs: 0 });
      all.push(...fetched.batches);
      offset = fetched.next;
      if (offset >= fetched.end) return all;
    }
  }

  return {
    bus,
    produce: (tables, options?) => produceFiles({ bus, catalog, tables, now: () => NOW, ...options }),
    records: async (topic, partition?) => [...recordsOf(await batches(topic, partition))],
    async scan(table, partition?) {
      const rows = [];
      const scanner = await catalog.scanner(table, table.plan);
      await scanner.scan(await batches(table.topic, partition), 0, Infinity, (block) => {
        rows.push(...rowsOf(block, table.plan));
      });
      return rows;
    },
  };
}

/** For comparing rows whatever their order. */
export const sortedText = (rows) =>
  rows.map((row) => JSON.stringify(row, (_, part) => (typeof part === 'number' ? `#${part}` : part))).sort();

export async function fileRows({ paths, plan, file }) {
  return (await Promise.all(paths.map((path) => read(path, plan, file)))).flatMap(({ rows }) => rows);
}
