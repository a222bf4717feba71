import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { YEAR_MS } from '../../../src/core/time/zone.ts';
import { check, produce, run } from '../../../src/index.ts';
import { folder, save } from '../../codecs/files/support.ts';

const contract = { window: '1mo', tables: { rows: { time: 'at', key: ['n'] } } };
const ROWS = 3000;
/** Ten years in random order, which puts most rows over a year from both neighbours. */
const shuffled = Array.from({ length: ROWS }, (_, n) => n)
  .map((n) => createHash('sha256').update(String(n)).digest().readUInt32BE() / 2 ** 32)
  .map((share) => new Date(Date.UTC(2010, 0, 1) + share * 10 * YEAR_MS).toISOString());
const withStrays = shuffled
  .toSpliced(900, 0, '1970-01-01')
  .toSpliced(2000, 0, '1999-05-05', '', '2099-01-01');

async function verdictsOf(job, options) {
  const verdicts = [];
  await job({ ...options, onEvent: (event) => event.type === 'verdict' && verdicts.push(event) });
  return verdicts.map(({ start, rows, late, badTime }) => ({ start, rows, late, badTime }));
}

const total = (verdicts, count) => verdicts.reduce((sum, verdict) => sum + verdict[count], 0);

it.each([
  ['a shuffled decade', [shuffled], 1, 0],
  ['a shuffled decade on four partitions', [shuffled], 4, 0],
  ['a shuffled decade with strays', [withStrays], 1, 4],
  ['a stray on the first line and on the last', [['1970-01-01', ...shuffled, '1980-01-01']], 1, 2],
  ['a file whose lone rows lie within the span of another', [shuffled.slice(0, 3), shuffled.slice(3)], 1, 0],
])('produce and run agree with check on %s', async (_, parts, partitions, badTimes) => {
  const paths = parts.map((times, part) =>
    save(`n,at\n${times.map((time, n) => `${part}-${n},${time}`).join('\n')}`),
  );
  const options = { contract, files: { rows: paths }, folder: folder(), partitions };
  const checked = await verdictsOf(check, options);
  expect([total(checked, 'rows'), total(checked, 'badTime')]).toEqual([ROWS, badTimes]);
  await produce(options);
  expect(await verdictsOf(run, { ...options, untilEnd: true })).toEqual(checked);
});
