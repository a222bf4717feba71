/** What one run leaves for the next: a model's orders and impacts by period, and the root-cause documents. */
import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { SentinelError } from '../core/errors.ts';
import { documentIdOf, documentOf, type RootCause, rootCauseOf } from '../core/mesh/document.ts';
import type { Explanation, RootCauseDocument } from '../core/mesh/results.ts';

const KEPT_PERIODS = 1000;

type Series = 'orders' | 'impacts';

/** Periods that are named by their dates take their place in time, whenever they are run. */
const isDate = (period = ''): boolean => /^\d{4}-\d\d(-|$)/.test(period);
const isLater = (a = '', b = ''): boolean => isDate(a) && isDate(b) && a > b;

export class Memory {
  constructor(
    private readonly folder: string,
    private readonly model: string,
  ) {}

  /** The entries that came before this period. With none, all of them. */
  async before<Entry extends { period?: string }>(series: Series, period?: string): Promise<Entry[]> {
    const entries = (await read<Entry[]>(this.pathOf(series))) ?? [];
    if (period === undefined) return entries;
    const place = entries.findIndex((entry) => entry.period === period || isLater(entry.period, period));
    return place < 0 ? entries : entries.slice(0, place);
  }

  /** A period that is run again replaces its entry. */
  async add<Entry extends { period?: string }>(series: Series, added: readonly Entry[]): Promise<void> {
    const path = this.pathOf(series);
    const entries = new Map(((await read<Entry[]>(path)) ?? []).map((entry) => [entry.period, entry]));
    entries.delete(undefined);
    for (const entry of added) entries.set(entry.period, entry);
    const all = [...entries.values()];
    if (all.every(({ period }) => isDate(period))) all.sort((a, b) => (isLater(a.period, b.period) ? 1 : -1));
    await write(path, JSON.stringify(all.slice(-KEPT_PERIODS)));
  }

  async document(explanation: Explanation): Promise<RootCauseDocument> {
    const stem = join(this.folder, 'mesh', 'documents', documentIdOf(explanation.culprits));
    const cause = rootCauseOf(explanation, await read<RootCause>(`${stem}.json`));
    const document = { ...documentOf(cause, explanation.model), path: `${stem}.md` };
    await write(`${stem}.json`, JSON.stringify(cause));
    await write(document.path, document.text);
    return document;
  }

  private pathOf(series: Series): string {
    return join(this.folder, 'mesh', series, `${encodeURIComponent(this.model)}.json`);
  }
}

async function read<Value>(path: string): Promise<Value | undefined> {
  try {
    return JSON.parse(await readFile(path, 'utf8'));
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === 'ENOENT') return undefined;
    throw new SentinelError(
      'storage',
      `Cannot read ${path} (${code ?? 'it is not JSON'}). Delete it to start afresh.`,
      { cause },
    );
  }
}

async function write(path: string, text: string): Promise<void> {
  const draft = join(dirname(path), `${randomUUID()}.tmp`);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(draft, text);
    await rename(draft, path);
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new SentinelError('storage', `Cannot write ${path} (${code}). Make its folder writable.`, {
      cause,
    });
  }
}
