/** Random tables with untidy logs. Times cluster on window edges, where mistakes are made. */
import fc from 'fast-check';
import { DAY, GARBAGE, HOUR, MINUTE, Rig, TOMBSTONE } from '../../support/engine.ts';
import { windowOf } from './model.ts';

const SIZES = { '1m': MINUTE, '7m': 7 * MINUTE, '15m': 15 * MINUTE, '1h': HOUR, '1d': DAY, '1mo': 30 * DAY };
/** Each shortly before its clocks change. Havana's and Sao Paulo's change at midnight. */
const PLACES = [
  ['UTC', '2024-02-27'],
  ['America/New_York', '2024-03-08'],
  ['America/New_York', '2024-11-01'],
  ['America/Sao_Paulo', '2017-10-13'],
  ['America/Sao_Paulo', '2018-02-15'],
  ['America/Havana', '2023-11-03'],
  ['Australia/Lord_Howe', '2024-04-04'],
  ['Asia/Kathmandu', '2023-12-29'],
];
const DRIFT = {
  amount: { edges: [1, 2.5, 4], shares: [0.4, 0.3, 0.3, 0] },
  colour: { categories: { red: 0.5, green: 0.3, blue: 0.2 } },
};

const weighted = (weights) =>
  fc.constantFrom(...Object.entries(weights).flatMap(([name, weight]) => new Array(weight).fill(name)));
const orNull = (values) => fc.option(values, { freq: 6 });
const nudge = fc.constantFrom(0, 0, -1, 1);
const move = fc.record({
  kind: weighted({
    sound: 14,
    behind: 7,
    stray: 2,
    ahead: 1,
    untimed: 1,
    garbage: 1,
    tombstone: 1,
    raise: 1,
  }),
  quarters: fc.constantFrom(0, 0, 0, 1, 1, 2, 4, 9),
  back: fc.nat(20),
  nudge,
  stride: fc.constantFrom(1, 1, 1, 3),
  cells: fc.record({
    id: orNull(fc.nat(5)),
    shop: orNull(fc.constantFrom('north', 'south')),
    invoice: orNull(fc.nat(7)),
    amount: orNull(fc.constantFrom(-3, 1, 1.5, 2.5, 4, 9, Number.NaN)),
    colour: orNull(fc.constantFrom('red', 'green', 'blue', 'mauve', 'teal')),
  }),
});

/** Numbers from which a test makes its choices, such as block sizes. */
export const choices = fc.array(fc.nat(1000), { minLength: 5, maxLength: 30 });

export function chooser(numbers) {
  let at = 0;
  return (below) => (numbers[at % numbers.length] + Math.floor(at++ / numbers.length)) % below;
}

export function stories(source = 'log') {
  return fc
    .record({
      window: fc.constantFrom(...Object.keys(SIZES)),
      place: fc.constantFrom(...PLACES),
      graceQuarters: fc.constantFrom(0, 1, 4, 6),
      withinQuarters: fc.constantFrom(0, 4, 8, 9, 16),
      reloadQuarters: fc.constantFrom(0, 4, 10, 40),
      key: fc.constantFrom(['id'], ['shop', 'id']),
      moves: fc.array(fc.array(move, { maxLength: 40, size: 'max' }), { minLength: 1, maxLength: 3 }),
      invoices: fc.array(fc.record({ invoice: fc.nat(7), quarters: orNull(fc.nat(40)), nudge })),
      shelves: fc.array(fc.record({ shop: orNull(fc.constantFrom('north', 'south')), id: fc.nat(5) })),
    })
    .map((drawn) => storyOf(drawn, source));
}

function storyOf({ window, place: [timezone, date], key, moves, invoices, shelves, ...drawn }, source) {
  const sizeMs = SIZES[window];
  const quarter = sizeMs / 4;
  const grid = { window, sizeMs, timezone };
  const originMs = windowOf(grid, Date.parse(date)).start;
  const graceMs = drawn.graceQuarters * quarter;
  const spans = moves.map((list) => list.reduce((sum, { quarters }) => sum + quarters, 0));
  const nowMs = originMs + Math.max(...spans) * quarter;
  const limitMs = nowMs + Math.max(graceMs, 5 * MINUTE);
  const strayMs = originMs - (sizeMs < DAY ? 30 * 365 : 400) * DAY;
  let serial = 0;

  const partitions = moves.map((list) => {
    const entries = [];
    let timeMs = originMs;
    let offset = -1;
    const add = (value, stride = 1) => {
      offset += stride;
      entries.push({
        offset,
        stride,
        value: typeof value === 'string' ? value : { ...value, serial: serial++ },
      });
    };
    // Two rows side by side leave no time waiting for its neighbour, so the clock need not rule on one.
    const addPair = () => [add({ at: timeMs }), add({ at: timeMs })];
    for (const { kind, quarters, back, nudge, stride, cells } of list) {
      timeMs += quarters * quarter;
      const at = {
        sound: timeMs + nudge,
        behind: timeMs - back * quarter + nudge,
        stray: strayMs,
        ahead: limitMs + (back === 0 ? 0 : 1),
        untimed: nudge ? null : 'noon',
      }[kind];
      if (at !== undefined) add({ ...cells, at }, stride);
      else if (kind !== 'raise') add(kind === 'garbage' ? GARBAGE : TOMBSTONE, stride);
      else if (source === 'log') {
        addPair();
        entries.push({ raiseTo: windowOf(grid, timeMs + sizeMs).start });
      }
    }
    addPair();
    return entries;
  });

  return {
    ...{ ...grid, source, graceMs, nowMs, key, partitions, shelves, drift: DRIFT },
    withinMs: drawn.withinQuarters * quarter,
    reloadWithinMs: drawn.reloadQuarters * quarter,
    throughMs: windowOf(grid, limitMs + 2 * sizeMs).end,
    invoices: invoices.map(({ invoice, quarters, nudge }) => ({
      invoice,
      at: quarters === null ? null : originMs + quarters * quarter + nudge,
    })),
  };
}

export function rigOf(story, changes = {}) {
  const { window, timezone, key, drift, source, nowMs } = story;
  const settings = {
    ...{ window, timezone, key, drift, grace: `${story.graceMs}ms`, nulls: ['amount'] },
    duplicates: { within: `${story.withinMs}ms`, reloadWithin: `${story.reloadWithinMs}ms` },
    references: [
      { columns: 'invoice', to: 'invoices' },
      { columns: ['shop', 'id'], to: 'shelves' },
    ],
    ...changes,
  };
  const others = { invoices: { time: 'at', key: 'invoice' }, shelves: { static: true, key: ['shop', 'id'] } };
  const rig = new Rig(settings, { partitions: story.partitions.length, others, source, nowMs });
  rig.addParents('invoices', story.invoices);
  rig.addParents('shelves', story.shelves);
  return rig;
}

/** Feeds the whole story in blocks and an order of `choose`'s making. `between` runs after each block. */
export function play(story, rig, choose, between = () => rig.closeReady()) {
  const queues = story.partitions.map((entries, partition) => ({ partition, entries: [...entries] }));
  for (let left = queues; left.length > 0; left = queues.filter(({ entries }) => entries.length > 0)) {
    const { partition, entries } = left[choose(left.length)];
    for (const entry of entries.splice(0, [1, 1, 2, 5, 100][choose(5)])) {
      if ('value' in entry) {
        rig.append([entry.value], partition, entry.stride);
      } else {
        rig.read(partition);
        rig.engine.raise(partition, entry.raiseTo, rig.nowMs);
      }
    }
    rig.read(partition);
    between();
  }
  const { grid } = rig.table;
  rig.closeThrough(grid.startOf(grid.indexOf(story.throughMs - 1) + 1));
  return rig;
}
