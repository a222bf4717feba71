// Prints each incident in the flight data. After `npm run build`: node examples/library.mjs
import { fileURLToPath } from 'node:url';
import { check } from 'stream-sentinel';

const flights = fileURLToPath(new URL('flights/flights.csv.gz', import.meta.url));

const summary = await check({
  // The same shape as sentinel.yaml. A path to one would do too.
  contract: {
    timezone: 'America/New_York',
    window: '1h',
    tables: { flights: { time: 'sched_dep', nulls: ['dep_time'], volume: false } },
  },
  files: { flights },
  onEvent(event) {
    if (event.type === 'alert' && event.state === 'opened') {
      console.log(`${event.start}  ${event.check}(${event.column}): ${event.reason}`);
    }
  },
});

console.log(`${summary.incidents} incidents in ${summary.tables[0].rows} rows`);
