/** The rules for booking and counting, written the slow and obvious way. It shares no code with the engine. */
import { DAY, GARBAGE, MINUTE, TOMBSTONE } from '../../support/engine.ts';

const YEAR = 366 * DAY;
const MOST_EMPTY_WINDOWS = 100_000;
const calendars = new Map();

/** The window that holds a time, as { start, end }. */
export function windowOf({ window, sizeMs, timezone }, time) {
  if (sizeMs < DAY) {
    const start = Math.floor(time / sizeMs) * sizeMs;
    return { start, end: start + sizeMs };
  }
  const name = `${window} ${timezone}`;
  if (!calendars.has(name)) {
    const day = window === '1d' ? 'numeric' : undefined;
    const format = new Intl.DateTimeFormat('en', {
      timeZone: timezone,
      year: 'numeric',
      month: 'numeric',
      day,
    });
    calendars.set(name, { format, known: new Map() });
  }
  const { format, known } = calendars.get(name);
  const label = format.format(time);
  const lastWithLabel = (direction) => {
    let inside = time;
    for (let step = 2 ** 32; step >= 1; step /= 2) {
      if (format.format(inside + direction * step) === label) inside += direction * step;
    }
    return inside;
  };
  if (!known.has(label)) known.set(label, { start: lastWithLabel(-1), end: lastWithLabel(1) + 1 });
  return known.get(label);
}

/** Gives each record of a partition its kind and its window. */
function book(story, entries, partition) {
  const records = entries.filter((entry) => 'value' in entry);
  const timeOf = ({ value }) => (typeof value.at === 'number' ? value.at : undefined);
  const booked = [];
  let frontier = -Infinity;
  let previous = null;
  let first = null;
  for (const entry of entries) {
    if ('raiseTo' in entry) {
      frontier = Math.max(frontier, entry.raiseTo);
      continue;
    }
    const time = timeOf(entry);
    const after = records
      .slice(booked.length + 1)
      .map(timeOf)
      .filter(Number.isFinite);
    const agreed = after.findIndex((other, at) => Math.abs(other - after[at - 1]) <= YEAR);
    const neighbours = previous === null ? after.slice(0, agreed + 1 || undefined) : [previous, after[0]];
    const sound =
      time <= story.nowMs + Math.max(story.graceMs, 5 * MINUTE) &&
      neighbours.some((other) => Math.abs(other - time) <= YEAR);
    let kind = 'rows';
    if (entry.value === GARBAGE) kind = 'undecodable';
    else if (entry.value === TOMBSTONE) kind = 'tombstones';
    else if (!sound) kind = 'badTime';
    else if (windowOf(story, time).end <= frontier) kind = 'late';
    const place = kind === 'rows' ? time : frontier > -Infinity ? frontier : previous;
    booked.push({ ...entry, partition, kind, place });
    if (!sound) continue;
    previous = time;
    first ??= time;
    if (story.source === 'log') frontier = Math.max(frontier, time - story.graceMs);
  }
  return booked.map((record) => ({ ...record, window: windowOf(story, record.place ?? first) }));
}

function windowsOf(story, booked) {
  const starts = [...new Set(booked.map(({ window }) => window.start))].sort((a, b) => a - b);
  const windows = [];
  for (let at = starts[0]; at < story.throughMs; at = windows.at(-1).end) {
    const next = starts.find((start) => start >= at) ?? at;
    windows.push(windowOf(story, (next - at) / story.sizeMs > MOST_EMPTY_WINDOWS ? next : at));
  }
  return windows;
}

const isNull = (cell) => cell === null || cell === undefined || Number.isNaN(cell);
const keyOf = (value, columns) =>
  columns.some((column) => isNull(value[column])) ? undefined : JSON.stringify(columns.map((c) => value[c]));
const rate = (count, of) => ({ count, value: of > 0 ? count / of : null });

function duplicates(story, window, rows, earlierRows) {
  const keysWhere = (test) => new Set(earlierRows.filter(test).map(({ value }) => keyOf(value, story.key)));
  const seen = keysWhere((row) => window.start - row.window.start < story.withinMs);
  const isReload = ({ kind, value }) => {
    if (kind !== 'late') return false;
    const own = windowOf(story, value.at);
    const kept = window.start - own.end < story.reloadWithinMs;
    return kept && keysWhere((row) => row.window.start === own.start).has(keyOf(value, story.key));
  };
  const keyed = rows.filter(({ value }) => keyOf(value, story.key) !== undefined);
  let surplus = 0;
  for (const row of keyed) {
    const key = keyOf(row.value, story.key);
    if (isReload(row) || seen.has(key)) surplus++;
    else seen.add(key);
  }
  return rate(surplus, keyed.length);
}

function orphans(rows, columns, parents) {
  const known = new Set(parents.map((parent) => keyOf(parent, columns)));
  const references = rows.map(({ value }) => keyOf(value, columns)).filter((key) => key !== undefined);
  return rate(references.filter((key) => !known.has(key)).length, references.length);
}

/** `shares` has the reference's share of each bucket, and `buckets` the bucket of each value. */
function psi(shares, buckets) {
  let sum = 0;
  for (const bucket of new Set([...shares.keys(), ...buckets])) {
    const p = Math.max(buckets.filter((each) => each === bucket).length / buckets.length, 1e-4);
    const q = Math.max(shares.get(bucket) ?? 0, 1e-4);
    sum += (p - q) * Math.log(p / q);
  }
  return { count: buckets.length, value: buckets.length > 0 ? sum : null };
}

/** What each verdict must say. */
export function expectedOf(story) {
  const booked = story.partitions.flatMap((entries, partition) => book(story, entries, partition));
  const decoded = booked.filter(({ value }) => typeof value === 'object');
  const { amount, colour } = story.drift;
  return windowsOf(story, booked).map((window) => {
    const records = booked.filter((record) => record.window.start === window.start);
    const rows = decoded.filter((row) => row.window.start === window.start);
    const earlierRows = decoded.filter((row) => row.window.start < window.start);
    const count = (kind) => records.filter((record) => record.kind === kind).length;
    const cells = (column) => rows.map(({ value }) => value[column]).filter((cell) => !isNull(cell));
    const arrived = story.invoices.filter(({ at }) => at === null || at < window.end + story.graceMs);
    return {
      start: new Date(window.start).toISOString(),
      end: new Date(window.end).toISOString(),
      ...Object.fromEntries(
        ['rows', 'late', 'badTime', 'undecodable', 'tombstones'].map((k) => [k, count(k)]),
      ),
      offsets: story.partitions.flatMap((_, partition) => {
        const offsets = records
          .filter((record) => record.partition === partition)
          .map(({ offset }) => offset);
        return offsets.length > 0 ? [{ partition, from: `${offsets[0]}`, to: `${offsets.at(-1)}` }] : [];
      }),
      checks: {
        volume: { count: count('rows'), value: count('rows') },
        'nulls amount': rate(rows.length - cells('amount').length, rows.length),
        [`duplicates ${story.key}`]: duplicates(story, window, rows, earlierRows),
        'orphans invoice': orphans(rows, ['invoice'], arrived),
        'orphans shop,id': orphans(rows, ['shop', 'id'], story.shelves),
        'drift amount': psi(
          new Map(amount.shares.entries()),
          cells('amount').map((cell) => amount.edges.filter((edge) => edge < cell).length),
        ),
        'drift colour': psi(new Map(Object.entries(colour.categories)), cells('colour')),
        readable: rate(count('undecodable') + count('badTime'), records.length),
      },
    };
  });
}
