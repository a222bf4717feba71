/** The two commands that write rows, `produce` and the gate, on Kafka and on the embedded log. */
import { ok } from 'node:assert';
import type { Bench } from './bench.ts';
import { type Measured, measure, middleOf, report, SENTINEL, untilEnd } from './measure.ts';

export async function writing(bench: Bench): Promise<void> {
  const { bus, brokers } = await bench.kafka();
  const rows = bench.rows / 2;
  const source = bench.dataset(rows);
  const files = { csv: await source.writeFiles('csv'), avro: await source.writeFiles('avro') };
  const held = async (topic: string): Promise<number> =>
    (await bus.describe([topic]))[0]?.partitions.reduce((sum, { end }) => sum + end, 0) ?? 0;

  for (const log of ['Kafka', 'embedded log']) {
    const flags = log === 'Kafka' ? ['--brokers', brokers] : [];
    for (const [format, paths] of Object.entries(files)) {
      const runs: Measured[] = [];
      while (runs.length < bench.runs) {
        const target = bench.dataset(rows);
        if (log === 'Kafka') await target.createTopics(bus);
        runs.push(
          await measure([SENTINEL, 'produce', '-c', target.contract(), ...paths, '--json', ...flags]),
        );
        if (log === 'Kafka') ok((await held(target.topic('orders'))) >= target.rows, 'produce lost rows');
        target.remove();
      }
      report(`produce from ${format}, ${log}`, source.records, middleOf(runs));
    }

    const data = bench.dataset(rows);
    await (log === 'Kafka' ? data.writeTo(bus) : data.writeLog());
    const runs: Measured[] = [];
    while (runs.length < bench.runs) {
      const contract = data.contract({ gate: true });
      await measure(untilEnd(contract, '--only', 'checker', ...flags));
      runs.push(await measure(untilEnd(contract, '--only', 'gate', ...flags)));
    }
    if (log === 'Kafka') {
      const moved = (await held(data.topic('orders.clean'))) + (await held(data.topic('orders.quarantine')));
      ok(moved >= data.rows * bench.runs, 'the gate lost rows');
    }
    report(`gate, ${log}`, data.rows, middleOf(runs));
    data.remove();
  }
  source.remove();
}
