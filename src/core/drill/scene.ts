/** A few windows of one table, with the engine's state before them, so that a trial need not warm up again. */
import {
  addParents,
  engineFor,
  type History,
  type Played,
  play,
  playHistory,
  type Recording,
} from '../backtest/playback.ts';
import { type Span, type Stored, type Take, takesWithin } from '../backtest/take.ts';
import type { ParentNews } from '../counts/parent.ts';
import type { TableEngine } from '../engine/table-engine.ts';
import { deletionWord } from '../keys/key-history.ts';
import { KeyList } from '../keys/key-list.ts';
import { KeyTable } from '../keys/key-table.ts';
import { narrowed } from './news.ts';

interface Saved {
  /** As JSON, like a checkpoint. */
  readonly judge: string;
  readonly keys: readonly (readonly [window: number, words: Int32Array])[];
}

const UNUSED: Saved = { judge: 'null', keys: [] };
export const ALL_TIME: Span = { fromMs: -Infinity, toMs: Infinity };

export class Scene {
  /** By parent. */
  private readonly parentNews = new Map<string, { seeded: ParentNews; recorded: ParentNews }>();

  constructor(
    private readonly history: History,
    readonly recording: Recording,
    readonly span: Span,
    readonly stored: readonly Stored[],
    private saved: Saved,
  ) {
    if (recording.table.parents.length > 0 || saved.keys.length > 0) this.narrowKeys();
  }

  /** `change` is given each parent's recorded news, and returns what to judge by. */
  play(
    change: (parent: string, recorded: ParentNews) => ParentNews[],
    disturb?: (take: Take) => Take[],
  ): Generator<Played> {
    const engine = this.resume();
    addParents(this.history, engine, (_, parent) => {
      const news = this.parentNews.get(parent);
      return news ? [news.seeded, ...change(parent, news.recorded)] : [];
    });
    return play(engine, { ...this.recording, stored: this.stored }, disturb);
  }

  private resume(): TableEngine {
    const { table } = this.recording;
    const { fromMs, toMs } = this.span;
    const from = table.static ? undefined : { atMs: fromMs, judge: JSON.parse(this.saved.judge) };
    const engine = engineFor(this.history, table, toMs, from);
    for (const [window, words] of this.saved.keys)
      engine.keys.restore(window, words, table.grid.indexOf(fromMs));
    return engine;
  }

  /** Of all earlier keys and parents' keys, keeps those that these rows have. A trial then costs only its own rows. */
  private narrowKeys(): void {
    const { history } = this;
    const engine = this.resume();
    const asked = new KeyTable();
    for (const index of engine.parents.values()) {
      index.countMissing = (_, words) => {
        asked.markAll(words, 0);
        return 0;
      };
    }
    for (const { keys } of play(engine, { ...this.recording, stored: this.stored }))
      for (const words of keys) asked.markAll(words, 0);
    const isAsked = (high: number, low: number): boolean => asked.lookUp(high, low) > 0;
    const keys = this.saved.keys.map(([window, words]) => {
      const kept = new KeyList();
      for (let at = 0; at < words.length; at += 2) {
        const [high, low] = [words[at], words[at + 1]];
        if (isAsked(high, low) || isAsked(deletionWord(high), deletionWord(low))) kept.push(high, low);
      }
      return [window, kept.view()] as const;
    });
    this.saved = { ...this.saved, keys: keys.filter(([, words]) => words.length > 0) };

    for (const parent of engine.parents.keys()) {
      this.parentNews.set(parent, {
        seeded: narrowed(history.seeds.get(parent) ?? [], isAsked),
        recorded: narrowed(history.recordings.get(parent)?.keys ?? [], isAsked),
      });
    }
  }
}

/** The table's own windows that a span touches. Undefined if its history does not hold the span's start. */
function windowsOf({ table, stored, endMs }: Recording, span: Span): Span | undefined {
  if (table.static) return ALL_TIME;
  const { grid } = table;
  const first = grid.indexOf(span.fromMs);
  const own = {
    fromMs: grid.startOf(first),
    toMs: Math.min(grid.startOf(grid.indexOf(span.toMs - 1) + 1), endMs),
  };
  return own.fromMs < own.toMs && stored.some(({ firstMs }) => firstMs < grid.startOf(first + 1))
    ? own
    : undefined;
}

/** Sets a scene for each span, in one pass over the table's history. */
export function setScenes(
  history: History,
  recording: Recording,
  spans: readonly Span[],
  store: (take: Take) => Stored,
): Map<Span, Scene> {
  const own = new Map(spans.map((span) => [span, windowsOf(recording, span)]));
  const starts = [...own.values()].flatMap((span) => (span && span !== ALL_TIME ? [span.fromMs] : []));
  const saved = statesAt(history, recording, new Set(starts));
  const alike = new Map<string, Scene>();
  const scenes = new Map<Span, Scene>();
  for (const [asked, span] of own) {
    if (!span) continue;
    const name = `${span.fromMs} ${span.toMs}`;
    const cut = (): readonly Stored[] =>
      span === ALL_TIME
        ? recording.stored
        : Array.from(takesWithin(recording.stored, span), (take) => store(take));
    const scene =
      alike.get(name) ?? new Scene(history, recording, span, cut(), saved.get(span.fromMs) ?? UNUSED);
    alike.set(name, scene);
    scenes.set(asked, scene);
  }
  return scenes;
}

function statesAt(history: History, recording: Recording, starts: ReadonlySet<number>): Map<number, Saved> {
  const saved = new Map<number, Saved>();
  if (starts.size === 0) return saved;
  const { engine, played } = playHistory(history, recording, { toMs: Math.max(...starts) });
  const keys: [number, Int32Array][] = [];
  for (const { window, keys: admitted } of played) {
    for (const words of admitted) keys.push([window, words]);
    while (keys.length > 0 && keys[0][0] < engine.keys.keptFrom(window + 1)) keys.shift();
    if (starts.has(engine.closedThroughMs))
      saved.set(engine.closedThroughMs, { judge: JSON.stringify(engine.save().judge), keys: [...keys] });
  }
  return saved;
}
