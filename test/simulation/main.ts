/** npm run simulate [-- SEED... | FROM-TO...] */
import { removeKeys } from './keys.ts';
import { simulate } from './simulate.ts';

const given = process.argv.length > 2 ? process.argv.slice(2) : ['1-1000'];
if (!given.every((text) => /^\d+(-\d+)?$/.test(text))) {
  console.error('Give seeds or ranges of them, as in: npm run simulate -- 7 100-200');
  process.exit(2);
}
const seeds = given.flatMap((text) => {
  const [from, to = from] = text.split('-').map(Number);
  return Array.from({ length: Math.abs(to - from) + 1 }, (_, at) => Math.min(from, to) + at);
});

process.once('exit', removeKeys);
const seen = new Map<string, number>();
const failed: number[] = [];
for (const [at, seed] of seeds.entries()) {
  await simulate(seed, seen).catch((error: Error) => {
    failed.push(seed);
    console.error(`Seed ${seed} failed:`, seeds.length === 1 ? error : error.message.split('\n')[0]);
  });
  if ((at + 1) % 100 === 0) console.error(`${at + 1} of ${seeds.length} seeds`);
}
console.log(
  [...seen]
    .map(([what, times]) => `${what} ${times}`)
    .sort()
    .join(', '),
);
console.log(`${seeds.length - failed.length} of ${seeds.length} seeds passed.`);
if (failed.length > 0) {
  console.log(`For the details of one: npm run simulate -- ${failed[0]}`);
  process.exitCode = 1;
}
