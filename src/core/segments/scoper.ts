/** Applies `by` and `where` to a table's checks, whatever their kind. */
import { traced } from '../blame/traced.ts';
import type { Check, CheckKind, Path, TableSetup } from '../checks/check.ts';
import { segmentsCheck } from '../checks/segments.ts';
import type { TableSettings } from '../contract/schema.ts';
import { compileCondition, TextError } from '../expression/index.ts';
import type { ColumnRequest } from '../rows.ts';
import { Filter, filtered } from './filtered.ts';
import { LEARNERS } from './learners.ts';
import { nameOfDeclared, wrongArity } from './names.ts';
import type { Segmenting } from './parts.ts';
import { explained, segmented } from './segmented.ts';
import { Splitter } from './split.ts';

export class Scoper {
  private readonly filters = new Map<string, Filter | undefined>();
  /** Each `by` with the `where` that it is used under. */
  private readonly splits = new Map<string, { segmenting: Segmenting; filter: Filter | undefined }>();
  private readonly own: Segmenting | undefined;

  constructor(
    private readonly table: TableSetup,
    private readonly given: TableSettings,
    private readonly reads: readonly ColumnRequest[],
  ) {
    if (!given.by && given.segments.expect.length > 0)
      table.refuse(['segments', 'expect'], 'needs segments. Add "by: [column]" to the table.');
    this.own = given.by && this.segmentingOf(given.by, undefined, ['by']);
  }

  /** The checks of the kind at `key`. */
  create(key: string, kind: CheckKind, options: unknown): Check[] {
    const { table, own } = this;
    const made = kind.create(options, table);
    const learn = LEARNERS[key as keyof TableSettings] as ((options: unknown) => unknown) | undefined;
    // Their columns and their mistakes were recorded with the checks above.
    const again: TableSetup = {
      ...table,
      refuse() {},
      read: (column, as) => this.reads.findIndex((read) => read.column === column && read.as === as),
    };
    const learners = own && learn && !table.static ? kind.create(learn(options), again) : [];
    return made.map((check, at) => {
      const { by, where, named = [] } = check.scope ?? {};
      const place = check.scope?.at ?? check.limits?.at ?? [key];
      const filter = where === undefined ? undefined : this.filterOf(where, [...place, 'where']);
      const whole = traced(check, this.reads);
      let scoped: Check = whole;
      if (by) {
        const split = this.segmentingOf(by, filter, [...place, 'by']);
        scoped = segmented(whole, { ...split, expected: [...new Set([...split.expected, ...named])] });
      } else if (own && by !== false) {
        const segmenting = filter ? { ...own, expected: [] } : own;
        // Within a segment, the columns that make it never vary.
        if (own.splitter.by.includes(check.column ?? '')) scoped = whole;
        else if (learners[at]) scoped = segmented(whole, segmenting, traced(learners[at], this.reads));
        else if (whole.spotsOf) scoped = explained(whole, segmenting);
      }
      return filter ? filtered(scoped, filter) : scoped;
    });
  }

  /** Call it last: one check for each way in which the others split the rows. */
  segmentChecks(): Check[] {
    // A static table learns no segments, and only those of its own `by` can be listed as expected.
    const splits = [...this.splits.values()].filter(
      ({ segmenting }) => !this.table.static || segmenting === this.own,
    );
    return splits.map(({ segmenting, filter }) => {
      const check = segmentsCheck(this.table, segmenting);
      return filter ? filtered(check, filter) : check;
    });
  }

  private segmentingOf(by: readonly string[], filter: Filter | undefined, at: Path): Segmenting {
    const { table, given } = this;
    const id = JSON.stringify([by, filter?.text]);
    const known = this.splits.get(id);
    if (known) return known.segmenting;
    if (new Set(by).size < by.length) table.refuse(at, 'lists a column twice. Remove one.');
    const vectors = by.map((column, part) => table.read(column, 'text', [...at, part]));
    const declared = !filter && String(by) === String(given.by) ? given.segments.expect : [];
    const expected = declared.flatMap((segment, entry) => {
      const name = nameOfDeclared(by, segment);
      if (name === undefined) table.refuse(['segments', 'expect', entry], wrongArity(by, segment));
      return name ?? [];
    });
    const segmenting = {
      splitter: new Splitter(by, vectors),
      max: given.segments.max,
      missing: given.segments.missing,
      expected: [...new Set(expected)],
    };
    this.splits.set(id, { segmenting, filter });
    return segmenting;
  }

  private filterOf(text: string, at: Path): Filter | undefined {
    if (this.filters.has(text)) return this.filters.get(text);
    try {
      this.filters.set(
        text,
        new Filter(
          text,
          compileCondition(text, (column, as) => this.table.read(column, as, at)),
        ),
      );
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      this.table.refuse(at, error.message, error.offset);
      this.filters.set(text, undefined);
    }
    return this.filters.get(text);
  }
}
