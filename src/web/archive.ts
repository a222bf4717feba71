/**
 * Every standing verdict, whole, within a fixed number of bytes. Neighbouring verdicts of a table hardly differ,
 * so they are kept as gzipped pages, which go to the browser as they are.
 */
import { randomUUID } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { addCounts, noRecords } from '../core/engine/open-window.ts';
import type { RecordCounts, Verdict } from '../core/events.ts';
import type { PageView } from './model.ts';
import { type Marked, stripsOf } from './strips.ts';

/** A page has between half this many windows and this many. */
const PAGE_WINDOWS = 128;
/** What a page costs besides its verdicts, roughly. */
const PAGE_OVERHEAD_BYTES = 1000;
const GZIP = { level: 3 };

interface Entry extends Marked, RecordCounts {
  readonly revision: number;
  readonly line: string;
}

interface Page {
  readonly key: string;
  readonly startMs: number;
  changes: number;
  bytes: number;
  /** Its entries by their start while it is being written to, and otherwise their packed lines. */
  content: Map<number, Entry> | Uint8Array;
  summary?: { view: PageView; counts: RecordCounts };
}

interface Shelf {
  readonly pages: Map<string, Page>;
  open?: Page;
  bytes: number;
}

export class Archive {
  /** Windows given up to stay within the budget. */
  dropped = 0;
  bytes = 0;
  private readonly shelves = new Map<string, Shelf>();
  /** Keeps a browser from taking a page of an earlier process for one of this. */
  private readonly epoch = randomUUID().slice(0, 4);
  private changes = 0;

  constructor(private readonly budgetBytes: number) {}

  /** The highest revision of a window stands, in whatever order they come. `json` saves writing it again. */
  add(verdict: Verdict, json?: string): void {
    const entry = entryOf(verdict, json && !json.includes('\n') ? json : JSON.stringify(verdict));
    const shelf = this.shelves.get(verdict.table) ?? { pages: new Map(), bytes: 0 };
    this.shelves.set(verdict.table, shelf);
    const page = this.turnTo(shelf, entry);
    const entries = entriesOf(page);
    const before = entries.get(entry.startMs);
    if (before && before.revision > entry.revision) return;
    entries.set(entry.startMs, entry);
    Object.assign(page, { changes: ++this.changes, summary: undefined });
    this.weigh(shelf, page, page.bytes + entry.line.length - (before?.line.length ?? 0));
    while (this.bytes > this.budgetBytes && this.makeRoom());
  }

  summary(table: string): { pages: PageView[]; counts: RecordCounts } {
    const pages = [...(this.shelves.get(table)?.pages.values() ?? [])].sort(byStart);
    const summaries = pages.map((page) => this.summaryOf(page));
    const counts = noRecords();
    for (const each of summaries) addCounts(counts, each.counts);
    return { pages: summaries.map(({ view }) => view), counts };
  }

  /** Gzipped JSON Lines. */
  packed(table: string, key: string): Uint8Array | undefined {
    const content = this.shelves.get(table)?.pages.get(key)?.content;
    return content instanceof Map ? pack(content) : content;
  }

  /** Opens the page that a window belongs on. Pages go by the window's own length, since a contract's may change. */
  private turnTo(shelf: Shelf, { startMs, endMs }: Entry): Page {
    const scale = Math.floor(Math.log2(Math.max(1, endMs - startMs)));
    const key = `${scale}_${Math.floor(startMs / (PAGE_WINDOWS * 2 ** scale))}`;
    if (shelf.open?.key === key) return shelf.open;
    this.seal(shelf);
    const page = shelf.pages.get(key) ?? { key, startMs, changes: 0, bytes: 0, content: new Map() };
    const entries = entriesOf(page);
    page.content = entries;
    const textBytes = [...entries.values()].reduce((sum, { line }) => sum + line.length, 0);
    this.weigh(shelf, page, PAGE_OVERHEAD_BYTES + textBytes);
    shelf.pages.set(key, page);
    shelf.open = page;
    return page;
  }

  private seal(shelf: Shelf): void {
    const page = shelf.open;
    if (!page) return;
    this.summaryOf(page);
    // A copy, because zlib's result holds on to a larger buffer.
    page.content = new Uint8Array(pack(entriesOf(page)));
    this.weigh(shelf, page, PAGE_OVERHEAD_BYTES + page.content.length);
    shelf.open = undefined;
  }

  /** The largest table gives up its oldest page, so that a busy one cannot push out a quiet one. */
  private makeRoom(): boolean {
    const shelves = [...this.shelves.values()].sort((a, b) => b.bytes - a.bytes);
    const shelf = shelves.find(({ pages }) => pages.size > 1);
    if (!shelf) {
      const open = shelves.find((each) => each.open);
      if (open) this.seal(open);
      return open !== undefined;
    }
    const [page] = [...shelf.pages.values()].sort(byStart);
    for (const { marks } of this.summaryOf(page).view.strips) this.dropped += marks.length;
    this.weigh(shelf, page, 0);
    shelf.pages.delete(page.key);
    if (shelf.open === page) shelf.open = undefined;
    return true;
  }

  private summaryOf(page: Page): NonNullable<Page['summary']> {
    if (page.summary) return page.summary;
    const entries = [...entriesOf(page).values()].sort(byStart);
    const counts = noRecords();
    for (const entry of entries) addCounts(counts, entry);
    const version = `${this.epoch}${page.changes.toString(36)}`;
    page.summary = { view: { key: page.key, version, strips: stripsOf(entries) }, counts };
    return page.summary;
  }

  private weigh(shelf: Shelf, page: Page, bytes: number): void {
    shelf.bytes += bytes - page.bytes;
    this.bytes += bytes - page.bytes;
    page.bytes = bytes;
  }
}

function byStart(a: { startMs: number }, b: { startMs: number }): number {
  return a.startMs - b.startMs;
}

function entryOf(verdict: Verdict, line: string): Entry {
  const { status, revision, rows, late, badTime, undecodable, tombstones } = verdict;
  const [startMs, endMs] = [Date.parse(verdict.start), Date.parse(verdict.end)];
  return { startMs, endMs, status, revision, rows, late, badTime, undecodable, tombstones, line };
}

function pack(entries: ReadonlyMap<number, Entry>): Uint8Array {
  const lines = [...entries.values()].sort(byStart).map(({ line }) => line);
  return gzipSync(lines.join('\n'), GZIP);
}

function entriesOf({ content }: Page): Map<number, Entry> {
  if (content instanceof Map) return content;
  const lines = gunzipSync(content).toString().split('\n');
  const entries = lines.map((line) => entryOf(JSON.parse(line), line));
  return new Map(entries.map((entry) => [entry.startMs, entry]));
}
