/** Certifies a model of the elec2 market, block by block. Usage: node certify.mjs ELEC_CSV [--feast] */
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual, parseArgs } from 'node:util';
import { certify } from 'stream-sentinel';
import { classify, FEEDS, train } from './model.mjs';

const ROWS_A_DAY = 48;
/** The 944 days make eight blocks. The first only trains. */
const BLOCK_DAYS = 118;
const BLOCK_ROWS = BLOCK_DAYS * ROWS_A_DAY;

const { values: flags, positionals } = parseArgs({
  options: { feast: { type: 'boolean' } },
  allowPositionals: true,
});
if (positionals.length !== 1) {
  console.error('Usage: node certify.mjs ELEC_CSV [--feast]');
  process.exit(2);
}

const [header, ...lines] = readFileSync(positionals[0], 'utf8')
  .trim()
  .split(/\r?\n/)
  .map((line) => line.split(','));
const rows = lines.map((cells, at) => ({
  ...Object.fromEntries(header.map((name, column) => [name, Number(cells[column])])),
  slot: at % ROWS_A_DAY,
  block: Math.floor(at / BLOCK_ROWS),
}));
/** The file has no dates, so these only count the half-hours. @param {number} row */
const timeOf = (row) => new Date(Date.UTC(2000, 0, 1) + (row * 86_400_000) / ROWS_A_DAY).toISOString();

// Each block is predicted by a model that was fitted to the one before.
const blocks = Array.from({ length: Math.ceil(rows.length / BLOCK_ROWS) - 1 }, (_, before) => ({
  start: timeOf((before + 1) * BLOCK_ROWS),
  model: train(rows.filter(({ block }) => block === before)),
}));

const folder = mkdtempSync(join(tmpdir(), 'elec2-'));
process.on('exit', () => rmSync(folder, { recursive: true }));
const columns = ['slot', 'block', 'period', ...FEEDS, 'class'];
/** @param {Record<string, number>} row @param {number} at */
const lineOf = (row, at) => [timeOf(at), ...columns.map((name) => row[name])];
writeFileSync(join(folder, 'market.csv'), [['time', ...columns], ...rows.map(lineOf)].join('\n'));

const { certificates } = await certify({
  files: { market: join(folder, 'market.csv') },
  time: 'time',
  key: ['slot'],
  label: 'class',
  feeds: FEEDS,
  from: blocks[0].start,
  every: `${BLOCK_DAYS}d`,
  predict: (instances) => instances.map((row) => classify(blocks[Number(row.block) - 1].model, row)),
});

console.log('rows         accuracy  order  with no floor  minimal failure set');
for (const [
  at,
  { rows = 0, healthy, order, orderWithoutFloor, minimalFailureSet },
] of certificates.entries()) {
  const span = `${(at + 1) * BLOCK_ROWS + 1}-${(at + 1) * BLOCK_ROWS + rows}`;
  const figures = [
    span.padEnd(11),
    healthy.toFixed(3).padStart(8),
    `${order}`.padStart(5),
    `${orderWithoutFloor}`.padStart(13),
  ];
  console.log([...figures, minimalFailureSet.join(', ') || 'none'].join('  '));
}

if (flags.feast) {
  writeFileSync(join(folder, 'blocks.json'), JSON.stringify(blocks));
  process.env.ELEC2_FOLDER = folder;
  process.env.ELEC2_SCORER = fileURLToPath(new URL('feast_score.py', import.meta.url));
  const viaFeast = await certify({
    feeds: FEEDS,
    periods: blocks.map(({ start }) => start),
    score: 'python3 "$ELEC2_SCORER" "$ELEC2_FOLDER"',
    timeout: '10m',
  });
  const same = viaFeast.certificates.filter((each, at) =>
    isDeepStrictEqual({ ...each, at: certificates[at].at }, certificates[at]),
  );
  console.log(
    `\nThrough Feast, ${same.length} of ${certificates.length} certificates are the same in every figure.`,
  );
  process.exitCode = same.length === certificates.length ? 0 : 1;
}
