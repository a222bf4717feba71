/** npm run fuzz -- [--seconds N] [--seed N] [--cases N] [--target batches|avro] */
import { parseArgs } from 'node:util';
import { fuzz, TARGETS } from './fuzz.ts';

const { values } = parseArgs({
  options: {
    seconds: { type: 'string', default: '60' },
    seed: { type: 'string', default: '1' },
    cases: { type: 'string', default: String(Number.MAX_SAFE_INTEGER) },
    target: { type: 'string' },
  },
});
const [seconds, seed, cases] = [values.seconds, values.seed, values.cases].map(Number);
const targets = TARGETS.filter((target) => (values.target ?? target) === target);
if (targets.length === 0 || !(seconds > 0 && cases > 0 && Number.isInteger(seed))) {
  console.error(
    `Usage: npm run fuzz -- [--seconds N] [--seed N] [--cases N] [--target ${TARGETS.join('|')}]`,
  );
  process.exit(2);
}

await Promise.all(
  targets.map(async (target) => {
    try {
      const { done, counts, peakMiB } = await fuzz({ target, seed, cases, seconds });
      const outcomes = Object.entries(counts).map(([outcome, count]) => `${count} ${outcome}`);
      console.log(`${target}: ${done} cases from seed ${seed}; ${outcomes.join(', ')}; peak ${peakMiB} MiB`);
    } catch (error) {
      console.error(error.message);
      process.exitCode = 1;
    }
  }),
);
