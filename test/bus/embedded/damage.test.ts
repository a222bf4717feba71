import { appendFileSync, cpSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openEmbeddedLog } from '../../../src/bus/embedded/index.ts';
import { at, audit, LEDGER_TOPICS, NOW, openLedger, readTopic } from './ledger.ts';
import { journalOf, loseAllPatience, newFolder, open, segmentOf } from './support.ts';

/** A closed log of three commits, and the size that its journal had after two. */
async function threeCommits() {
  const folder = newFolder();
  const log = await open(folder, LEDGER_TOPICS);
  const commit = await openLedger(log, 'a', 20);
  await commit();
  await commit();
  const sizeAfterTwo = statSync(journalOf(folder)).size;
  await commit();
  await log.close();
  return { folder, sizeAfterTwo };
}

async function expectToGoOnFrom(folder, count) {
  const log = await open(folder);
  expect(await audit(log)).toEqual({ a: count });
  await (await openLedger(log, 'a', 20))();
  await log.close();
  const reopened = await open(folder);
  expect(await audit(reopened)).toEqual({ a: count + 1 });
  await reopened.close();
}

async function expectCorrupt(folder, file) {
  const reading = open(folder).then((log) => audit(log).finally(() => log.close()));
  await expect(reading).rejects.toMatchObject({ code: 'corrupt', message: expect.stringContaining(file) });
}

function flipped(bytes, position) {
  const copy = Buffer.from(bytes);
  copy[position] ^= 1;
  return copy;
}

describe('a torn last write', () => {
  test('in the journal undoes just that commit, wherever it is cut', async () => {
    loseAllPatience();
    const { folder, sizeAfterTwo } = await threeCommits();
    const copy = newFolder();
    for (let size = sizeAfterTwo; size < statSync(journalOf(folder)).size; size++) {
      rmSync(copy, { recursive: true });
      cpSync(folder, copy, { recursive: true });
      truncateSync(journalOf(copy), size);
      await expectToGoOnFrom(copy, 2);
    }
  });

  test('whose middle never reached the disk undoes just that commit, and its rows are cut off', async () => {
    loseAllPatience();
    const { folder } = await threeCommits();
    const [journal, segment] = [readFileSync(journalOf(folder)), segmentOf(folder, 'left')];
    const sizeOfThree = statSync(segment).size;
    writeFileSync(journalOf(folder), journal.fill(0, journal.length - 60, journal.length - 30));
    await expectToGoOnFrom(folder, 2);
    expect(statSync(segment).size).toBe((sizeOfThree / 3) * 2);
  });

  test.each([
    ['zeros', () => Buffer.alloc(100_000)],
    ['noise', () => Buffer.from('\n\x1enoise\n\x1e12')],
    ['half a copy of the file', (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ])('of %s after any file is ignored', async (_, tailFor) => {
    const { folder } = await threeCommits();
    for (const file of [journalOf(folder), segmentOf(folder, 'left'), segmentOf(folder, 'state')]) {
      appendFileSync(file, tailFor(readFileSync(file)));
    }
    await expectToGoOnFrom(folder, 3);
  });
});

describe('damage to committed data is an error that names the file', () => {
  test('for any changed byte or cut in a segment, and for a missing one', async () => {
    const { folder } = await threeCommits();
    const file = segmentOf(folder, 'left');
    const bytes = readFileSync(file);
    for (let position = 0; position < bytes.length; position++) {
      for (const content of [flipped(bytes, position), bytes.subarray(0, position)]) {
        writeFileSync(file, content);
        await expectCorrupt(folder, file);
      }
    }
    rmSync(file);
    await expectCorrupt(folder, file);
    expect(await readTopic(await open(folder), 'right')).toHaveLength(3);
  });

  test('for a changed header that a seek passes over', async () => {
    const { folder } = await threeCommits();
    const file = segmentOf(folder, 'left');
    writeFileSync(file, flipped(readFileSync(file), 6));
    await expect((await open(folder)).fetch([at('left', 2)], NOW)).rejects.toThrow(file);
  });

  test('for any changed byte in an earlier journal entry, or in the body of the last', async () => {
    const { folder, sizeAfterTwo } = await threeCommits();
    const file = journalOf(folder);
    const bytes = readFileSync(file);
    for (const position of [...Array(sizeAfterTwo).keys(), bytes.length - 20]) {
      writeFileSync(file, flipped(bytes, position));
      await expectCorrupt(folder, file);
    }
  });

  test('for a missing journal, which is not taken for an empty log', async () => {
    const { folder } = await threeCommits();
    const file = journalOf(folder);
    rmSync(file);
    await expectCorrupt(folder, file);
    rmSync(join(folder, 'journal'), { recursive: true });
    await expectCorrupt(folder, join(folder, 'journal'));
  });
});

test('a newer format is refused with what to do', async () => {
  const { folder } = await threeCommits();
  writeFileSync(join(folder, 'journal', 'format'), '2\n');
  await expect(openEmbeddedLog(folder)).rejects.toThrow(
    /has format 2, and this release reads format 1. Upgrade/,
  );
});
