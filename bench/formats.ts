/** Each file format at two sizes, ten times apart. It fails if CPU time or memory grows faster than the rows. */
import { deepStrictEqual, ok } from 'node:assert';
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Dataset } from './dataset.ts';
import { type Counts, countsOf, type Measured, measure, report, SENTINEL } from './measure.ts';
import { canWriteParquet, toParquet } from './parquet.ts';
import { SHAPES } from './shapes.ts';

const GROWTH = 10;
/** For the noise of a shared machine. */
const SLACK = 1.2;
const ROWS_PER_SMALL_FILE = 200;

/** The orders table in each format, by name. */
async function writeFormats(data: Dataset): Promise<Map<string, string>> {
  await data.writeFiles('csv');
  await data.writeFiles('jsonl');
  const paths = new Map<string, string>();
  const add = (name: string): string => {
    paths.set(name, join(data.folder, `orders.${name}`));
    return join(data.folder, `orders.${name}`);
  };
  const csv = readFileSync(add('csv'), 'utf8');
  writeFileSync(add('csv.gz'), gzipSync(csv, { level: 1 }));
  const jsonLines = readFileSync(add('jsonl'), 'utf8');
  writeFileSync(add('json'), `[${jsonLines.trimEnd().replaceAll('\n', ',')}]`);
  for (const codec of ['null', 'deflate']) await data.writeAvro('orders', add(`${codec}.avro`), codec);
  for (const codec of canWriteParquet() ? ['snappy', 'zstd'] : [])
    toParquet(add('csv'), add(`${codec}.parquet`), codec);
  const folder = add('many-csv');
  const [header, ...lines] = csv.trimEnd().split('\n');
  mkdirSync(folder);
  for (let at = 0; at < lines.length; at += ROWS_PER_SMALL_FILE) {
    writeFileSync(
      join(folder, `${at}.csv`),
      [header, ...lines.slice(at, at + ROWS_PER_SMALL_FILE)].join('\n'),
    );
  }
  return paths;
}

export async function formats(scratch: string, largestRows: number): Promise<void> {
  const smaller = new Map<string, Measured>();
  for (const rows of [Math.ceil(largestRows / GROWTH), largestRows]) {
    const data = new Dataset(scratch, `formats-${rows}`, SHAPES.plain, rows);
    const contract = data.contract({ schema: undefined, references: [] });
    let counts: Counts | undefined;
    for (const [format, path] of await writeFormats(data)) {
      for (const command of ['check', 'produce']) {
        const name = `${command}, ${format}`;
        const measured = await measure([SENTINEL, command, '-c', contract, `orders=${path}`, '--json']);
        rmSync(join(data.folder, '.sentinel'), { recursive: true, force: true });
        if (command === 'check') {
          counts ??= countsOf(measured);
          deepStrictEqual(countsOf(measured), counts, `${name} counts otherwise than the CSV`);
        }
        const before = smaller.get(name);
        smaller.set(name, measured);
        const growth = before
          ? [measured.cpuSeconds / before.cpuSeconds, measured.peakMegabytes / before.peakMegabytes]
          : [];
        report(
          name,
          rows,
          measured,
          before && `CPU x${growth[0].toFixed(1)}, memory x${growth[1].toFixed(1)}`,
        );
        ok(
          growth.every((factor) => factor <= GROWTH * SLACK),
          `${name} grows faster than its rows`,
        );
      }
    }
    rmSync(data.folder, { recursive: true });
  }
}
