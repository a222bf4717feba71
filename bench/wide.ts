/** Each interface on shapes that nothing was tuned for, in bytes a second beside the headline shape on Kafka. */
import { deepStrictEqual } from 'node:assert';
import { fileURLToPath } from 'node:url';
import type { Bench } from './bench.ts';
import { CODEC_NAMES } from './compress.ts';
import { asJson, type Dataset, FILE_FORMATS, type WriteOptions } from './dataset.ts';
import { type Counts, cellsOf, countsOf, type Measured, medianOf, SENTINEL, untilEnd } from './measure.ts';
import { canWriteParquet } from './parquet.ts';
import { SHAPES, type Shape, START_MS, WINDOW_MS } from './shapes.ts';
import { percent, printRow, whole } from './table.ts';

const LIBRARY = fileURLToPath(new URL('peers/sentinel.mjs', import.meta.url));
const LOGS = ['kafka', 'embedded', 'library'] as const;
const INTERFACES = [...LOGS, ...FILE_FORMATS];
type Interface = (typeof INTERFACES)[number];
const NESTING = INTERFACES.filter((each) => each !== 'csv');

interface Case extends WriteOptions {
  readonly shape: Shape;
  /** Its rows as a share of the plain shape's, to give about as many bytes or as much work. */
  readonly share: number;
  /** Default: all. */
  readonly through?: readonly Interface[];
}

const CASES: Record<string, Case> = {
  plain: { shape: SHAPES.plain, share: 1 },
  '200-columns': { shape: SHAPES.wide, share: 1 / 15 },
  nested: { shape: SHAPES.nested, share: 1 / 2, through: NESTING },
  deep: { shape: SHAPES.deep, share: 1 / 2, through: NESTING },
  'uuid-key': { shape: SHAPES.uuid, share: 2 / 3 },
  'composite-key': { shape: SHAPES.composite, share: 1 },
  json: { shape: SHAPES.plain, share: 1 / 2, encode: asJson, through: LOGS },
  ...Object.fromEntries(
    CODEC_NAMES.map((codec) => [codec, { shape: SHAPES.plain, share: 1, codec, through: ['kafka'] }]),
  ),
  'one-record-batches': { shape: SHAPES.plain, share: 1 / 4, batchRows: 1, through: LOGS },
  'one-row-windows': { shape: SHAPES.sparse, share: 1 / 100 },
};
/** Five times --rows, so 50 million by default, all within the duplicate horizon at once. */
const MANY_KEYS: Record<string, Case> = { 'many-keys': { shape: SHAPES.oneDay, share: 25 } };
/** The plain shape's rows, as a share of --rows. */
const SCALE = 1 / 5;
/** The input of the contest on Kafka, at its full size. */
const HEADLINE: Case = { shape: SHAPES.plain, share: 1 / SCALE };

export interface WideChoice {
  readonly via?: readonly string[];
  readonly shape?: readonly string[];
}

export async function wide(bench: Bench, choice: WideChoice): Promise<void> {
  const cases = { ...CASES, ...MANY_KEYS };
  const { via = INTERFACES, shape: shapes = ['headline', ...Object.keys(CASES)] } = choice;
  requireKnown('--via', via, INTERFACES);
  requireKnown('--shape', shapes, ['headline', ...Object.keys(cases)]);
  const expected = new Map<string, Counts>();
  const speeds: { headline?: number; plain?: number } = {};
  const row = async (through: Interface, name: string, each: Case): Promise<void> => {
    const rows = Math.ceil(bench.rows * SCALE * each.share);
    const startMs = each.shape === SHAPES.sparse ? START_MS - rows * WINDOW_MS : undefined;
    const data = bench.dataset(rows, each.shape, startMs);
    const measured = await time(bench, data, each, through);
    data.remove();

    const counts = through === 'library' ? JSON.parse(measured.lines[0]) : countsOf(measured);
    deepStrictEqual(counts, { ...(expected.get(name) ?? counts), rows }, `${through} miscounts ${name}`);
    expected.set(name, counts);
    const speed = data.bytes / measured.seconds;
    if (name === 'headline' || name === 'plain') speeds[name] = speed;
    printRow(`${through}, ${name}`, {
      ...cellsOf(data.records, measured),
      'MB/s': speed < 1e7 ? (speed / 1e6).toFixed(1) : whole(speed / 1e6),
      'Of headline': speeds.headline ? percent(speed / speeds.headline) : '',
      'Of its plain': speeds.plain ? percent(speed / speeds.plain) : '',
    });
  };

  if (via.includes('kafka') && shapes.includes('headline')) await row('kafka', 'headline', HEADLINE);
  for (const through of INTERFACES.filter((each) => via.includes(each))) {
    if (through === 'parquet' && !canWriteParquet()) continue;
    for (const name of new Set(['plain', ...shapes.filter((each) => each !== 'headline')])) {
      if (cases[name].through?.includes(through) ?? true) await row(through, name, cases[name]);
    }
  }
}

async function time(bench: Bench, data: Dataset, each: Case, through: Interface): Promise<Measured> {
  const contract = () => data.contract(each.encode ? { schema: undefined } : {});
  if (through === 'kafka') {
    const { bus, brokers } = await bench.kafka();
    await data.writeTo(bus, each);
    return medianOf(bench.runs, () => untilEnd(contract(), '--brokers', brokers));
  }
  if (through === 'embedded' || through === 'library') {
    await data.writeLog(each);
    return medianOf(bench.runs, () => (through === 'library' ? [LIBRARY, contract()] : untilEnd(contract())));
  }
  const files = await data.writeFiles(through);
  // Parquet's encodings shrink a file several times, so its bytes are those of the same rows as records.
  if (through === 'parquet') for (const _ of data.shipments(60_000));
  return medianOf(bench.runs, () => [SENTINEL, 'check', '-c', contract(), ...files, '--json']);
}

function requireKnown(flag: string, given: readonly string[], known: readonly string[]): void {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown) throw new Error(`${flag} has no "${unknown}". Choose from: ${known.join(', ')}.`);
}
