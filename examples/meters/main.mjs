// After `npm run build`: node examples/meters/main.mjs [FOLDER]. With a folder, it only writes the deliveries there.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { jsonLines } from './checks.mjs';
import { SOURCES } from './pipeline.mjs';
import { ACCIDENTS, generateReadings } from './readings.mjs';
import { recommended, rowCounts, summaryOf, trials } from './study.mjs';

const intact = generateReadings();
const deliveries = Object.fromEntries(
  Object.entries(ACCIDENTS).map(([name, befall]) => [name, befall(intact)]),
);
const [folder] = process.argv.slice(2);

/** @param {string} title @param {string[]} names @param {(name: string) => object | Promise<object>} rowOf */
async function show(title, names, rowOf) {
  console.log(`\n${title}`);
  console.table(Object.fromEntries(await Promise.all(names.map(async (name) => [name, await rowOf(name)]))));
}

if (folder) {
  await mkdir(folder, { recursive: true });
  for (const [name, rows] of Object.entries({ intact, ...deliveries }))
    await writeFile(join(folder, `${name}.jsonl`), jsonLines(rows));
} else {
  const all = await trials(intact, deliveries);
  const accidents = Object.keys(deliveries);
  await show(
    'The first of the seven checks to fire. Blank: the source cannot produce it',
    accidents,
    (accident) =>
      Object.fromEntries(
        all
          .filter((each) => each.accident === accident)
          .map(({ source, detector, lag }) => [source, detector ? `${detector}, lag ${lag}` : 'not caught']),
      ),
  );
  await show('By source', Object.keys(SOURCES), (source) => summaryOf(all, source));
  const resized = accidents.filter((accident) => deliveries[accident].length !== intact.length);
  await show('The row count alone', resized, (accident) => rowCounts(intact, deliveries[accident]));
  await show('sentinel.yaml, before the adapter and stage 1', accidents, async (accident) => {
    const alerts = await recommended(deliveries[accident]);
    const checks = alerts.flatMap((alert) => [alert, ...(alert.related ?? [])]).map(({ check }) => check);
    return { month: alerts.at(0)?.start.slice(0, 7), 'caught by': checks.join(', ') };
  });
}
