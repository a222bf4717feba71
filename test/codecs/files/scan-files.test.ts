import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, it } from 'vitest';
import { openTableFile, scanFiles } from '../../../src/codecs/files/index.ts';
import { copyBlockTail } from '../../../src/core/rows.ts';
import { planOf, refusal, rowsOf, save } from './support.ts';

// So wide that the ring has few slots, and the thread has to wait for them.
const plan = planOf(['id:key', 'at:time', 'kind:text', ...Array(200).fill('id:key'), 'size:value']);
const narrow = (block) => ({ ...block, vectors: block.vectors.filter((_, at) => at < 3 || at > 202) });
const shown = planOf(['id:key', 'at:time', 'kind:text', 'size:value']);
const lines = (count, line) => Array.from({ length: count }, (_, row) => `${line(row)}\n`).join('');

async function scan(paths, inThread, onBlock = () => {}) {
  const files = await Promise.all(paths.map((path) => openTableFile(path, { wanted: ['id'] })));
  const seen = { blocks: [], done: [], error: undefined };
  const listeners = {
    onBlock(file, block) {
      onBlock();
      const { offsets, faults, shapes, vectors } = copyBlockTail(narrow(block), 0);
      const fields = shapes.map((shape) => shape && [shape.version, ...shape.fields]);
      const kinds = vectors.map((vector) => vector.kinds.join(''));
      const text = JSON.stringify([file, offsets, [...faults], fields, kinds, rowsOf(narrow(block), shown)]);
      seen.blocks.push(hash('sha1', text));
    },
    onBytes(file, done) {
      seen.done[file] = done;
    },
  };
  await scanFiles(files, plan, listeners, inThread).catch((error) => {
    seen.error = error;
  });
  return seen;
}

it('gives the same blocks, progress and refusal from a thread', async () => {
  const csv = lines(20_000, (row) =>
    row % 999 === 0
      ? 'short'
      : `${row},13/01/2024 10:${10 + (row % 50)},"k,${row % 7}",${row % 3 ? '1.234' : 'big'}`,
  );
  // The shape changes with every row.
  const json = lines(9000, (row) =>
    JSON.stringify({ id: row, size: row % 2 ? '2.5' : null, [`f${row >> 1}`]: 1 }),
  );
  const paths = [
    save(gzipSync(`id,at,kind,size\n${csv}`)),
    save(json, 'table.jsonl'),
    save('id,at\n1,01/02/2024\n', 'doubtful.csv'),
  ];
  const [here, there] = [await scan(paths, false), await scan(paths, true)];
  expect(here.blocks).toHaveLength(8);
  expect(there.blocks).toEqual(here.blocks);
  expect(there.done).toEqual(here.done);
  expect(there.error).toMatchObject({
    name: 'SentinelError',
    ...refusal(/doubtful.csv, line 2: .*dateOrder/),
  });
});

it('stops a thread that is waiting to send when the listener throws', async () => {
  const stop = new Error('enough');
  const path = save(`id\n${lines(30_000, String)}`);
  const seen = await scan([path], true, () => {
    throw stop;
  });
  expect(seen.error).toBe(stop);
});
