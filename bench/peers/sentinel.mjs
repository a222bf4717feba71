// Stream Sentinel as a contender, through the built library. See bench/contest.ts for how it is driven.
import { createInterface } from 'node:readline';
import { check, run } from '../../dist/src/index.js';

async function judge({ contract, brokers, files }) {
  const counts = { rows: 0, nulls: 0, duplicates: 0, orphans: 0 };
  const onEvent = (event) => {
    if (event.type !== 'verdict' || event.table !== 'orders') return;
    counts.rows += event.rows;
    for (const { check: name, count } of event.checks) if (name in counts) counts[name] += count;
  };
  if (files) await check({ contract, files, onEvent });
  else await run({ contract, brokers: brokers?.split(','), untilEnd: true, onEvent });
  console.log(JSON.stringify(counts));
}

if (process.argv[2]) await judge({ contract: process.argv[2] });
else for await (const line of createInterface(process.stdin)) await judge(JSON.parse(line));
