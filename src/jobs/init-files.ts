/** A table's files as a source of samples. */
import { expandPath, type FileOptions, openTableFile, type TableFile } from '../codecs/files/index.ts';
import { hasCode } from '../core/errors.ts';
import { nullWordsIn } from '../core/profile/columns.ts';
import { listed } from '../core/profile/propose.ts';
import { Sample } from '../core/profile/sample.ts';
import type { ColumnRequest } from '../core/rows.ts';
import type { Borrowed } from './init-borrow.ts';
import { leavesOf, readPilot, type Source } from './init-source.ts';

/** Ends a scan early. */
const ENOUGH = new Error('The sample is full.');

export async function fileSource(
  name: string,
  paths: readonly string[],
  borrowed: Borrowed,
): Promise<Source> {
  const { table, reading } = borrowed.tableLike((each) => each.name === name);
  const open = (options: Omit<FileOptions, 'wanted'>) =>
    openSource(name, paths, options, borrowed.timezone.value);
  const plain = await open(table?.file ?? {});
  if (reading.file) return { ...plain, reading };
  const pilot = await readPilot(plain);
  const nullValues = nullWordsIn(pilot, plain.columns);
  if (nullValues.length === 0) return { ...plain, reading };
  const file = { value: { nullValues }, why: 'Found where numbers are missing.' };
  return { ...(await open({ nullValues })), reading: { ...reading, file } };
}

async function openSource(
  name: string,
  paths: readonly string[],
  options: Omit<FileOptions, 'wanted'>,
  timezone: string,
): Promise<Source> {
  const files: TableFile[] = [];
  for (const path of paths.flatMap(expandPath))
    files.push(await openTableFile(path, { ...options, wanted: [] }));
  const all = leavesOf([...new Set(files.flatMap((file) => file.columns))]);
  const inEach = files.map((file) => new Set(file.columns));
  const partial = all.filter((column) => inEach.some((has) => !has.has(column)));
  const notes = partial.length > 0 ? [`Left out, as not every file has them: ${listed(partial)}.`] : [];
  const refused: ColumnRequest[] = [];

  async function read(wanted: readonly ColumnRequest[], records: number): Promise<Sample> {
    const columns = wanted.filter(
      ({ column, as }) => !refused.some((each) => each.column === column && each.as === as),
    );
    try {
      return await readHeads(files, new Sample({ columns, timezone }), records);
    } catch (error) {
      // One column that can be read in two ways should not cost the others their checks.
      const culprit = columns.findLast(
        ({ column, as }) =>
          (as === 'value' || as === 'time') &&
          hasCode(error, 'file') &&
          error.message.includes(` in column ${column} `),
      );
      if (!culprit) throw error;
      refused.push(culprit);
      notes.push((error as Error).message);
      return read(wanted, records);
    }
  }
  const columns = all.filter((column) => !partial.includes(column));
  return {
    name,
    topic: undefined,
    reading: {},
    origin: listed(paths.map((path) => (path === '-' ? 'standard input' : path))),
    columns,
    notes,
    read,
  };
}

async function readHeads(files: readonly TableFile[], sample: Sample, records: number): Promise<Sample> {
  try {
    for (const [partition, file] of files.entries()) {
      await file.scan(sample.plan, (block) => {
        if (sample.records >= records) throw ENOUGH;
        sample.add(partition, block);
      });
    }
  } catch (error) {
    if (error !== ENOUGH) throw error;
    sample.complete = false;
  }
  return sample;
}
