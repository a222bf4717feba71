import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { openTableFile } from '../../../src/codecs/files/index.ts';
import { folder, planOf, read, refusal, save } from './support.ts';

const plan = planOf(['a:key']);
const long = gzipSync(`a,b\n${Array.from({ length: 200_000 }, (_, row) => `${row},1\n`).join('')}`);

it.each([
  ['a missing file', () => `${folder()}/none.csv`, /none\.csv does not exist/],
  ['a folder', folder, /is a folder/],
  ['an empty file', () => save(''), /is empty/],
  ['a blank gzip', () => save(gzipSync('\n \n')), /is empty/],
  ['a workbook', () => save('PK\x03\x04'), /Excel workbook/],
  ['other binary data', () => save(Buffer.from([1, 2, 0, 200])), /looks binary/],
  ['a web page', () => save('<!DOCTYPE html>\n<html>'), /XML or HTML/],
  ['a JSON document', () => save('{\n"rows": [{"a":1}]\n}', 'a.json'), /JSON document/],
  ['JSON Lines with no object', () => save('a,b\n1,2\n', 'a.jsonl'), /no line that is a JSON object/],
  ['a cut gzip', () => save(long.subarray(0, -1000)), /line \d{5,}: the gzip data is cut short/],
  ['an endless line', () => save(gzipSync(`a\n${'x'.repeat(17 << 20)}`)), /line 2: .*16 MB/],
])('refuses %s', async (_, make, message) => {
  await expect(read(make(), plan)).rejects.toMatchObject(refusal(message));
});

it.each([{ encoding: 'klingon' }, { delimiter: '"' }])('refuses the setting %j', async (options) => {
  const message = new RegExp(`file\\.${Object.keys(options)[0]}`);
  await expect(read(save('a\n1\n'), plan, options)).rejects.toMatchObject(refusal(message));
});

it('counts bytes up to the size on disk, and gives no timestamps', async () => {
  const file = await openTableFile(save(long), { wanted: ['a'] });
  let done = 0;
  let untimed = 0;
  await file.scan(
    plan,
    (block) => {
      untimed += block.timestamps.subarray(0, block.count).filter(Number.isNaN).length;
    },
    (bytes) => {
      done = bytes;
    },
  );
  expect([done, file.bytes, untimed]).toEqual([long.length, long.length, 200_000]);
});

it("passes on the receiver's own error unchanged", async () => {
  const file = await openTableFile(save(long), { wanted: ['a'] });
  const error = Object.assign(new Error('closed'), { code: 'EPIPE' });
  const scan = file.scan(plan, () => {
    throw error;
  });
  await expect(scan).rejects.toBe(error);
});
