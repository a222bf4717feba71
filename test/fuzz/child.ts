/** Runs one target. Before each case it writes a line, so that a crash or a hang can be traced to its seed. */
import { writeSync } from 'node:fs';
import { diceOf } from '../codecs/avro/random.ts';

const { target, seed, cases, seconds } = JSON.parse(process.argv[2]);
const fuzz =
  target === 'avro' ? (await import('./avro.ts')).fuzzAvro : (await import('./batches.ts')).fuzzBatches;
const counts = {};
const count = (outcome: string) => {
  counts[outcome] = (counts[outcome] ?? 0) + 1;
};
const endMs = performance.now() + seconds * 1000;
let done = 0;
const report = () =>
  writeSync(1, `${JSON.stringify({ done, counts, peakMiB: process.resourceUsage().maxRSS >> 10 })}\n`);
for (; done < cases && performance.now() < endMs; done++) {
  report();
  await fuzz(diceOf(seed + done), count);
}
report();
