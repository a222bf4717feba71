import { counted } from '../../checks/wording.ts';
import { createCells, isNumber, type Operand } from '../../expression/cells.ts';
import { NULL, PRESENT, TIME_TEXT } from '../../rows.ts';
import { WindowValues } from '../../summaries/values.ts';
import { type AssertionKind, rowsOf, type Site, type Test } from '../kind.ts';
import { boundsText, holds, NO_VALUES, outcomeIf, precise, unjudged } from '../limits.ts';
import { instants, scaleTo } from '../readings.ts';
import { fitLine } from '../statistics/sample.ts';

const MEASURES = [
  { name: 'offset', unit: 'ms', figure: 'offsetMs' },
  { name: 'skew', unit: 'ppm', figure: 'skewPpm' },
  { name: 'J', unit: 'ms', figure: 'jitterMs' },
];

export const syncBounds: AssertionKind = {
  name: 'time.sync_bounds',
  written: 'SYNC_BOUNDS(offset<=5 ms, skew<=50 ppm, J<=3 ms)',
  severity: 'S1',
  holds:
    "A least-squares line between two clocks has its offset (at the window's first reading), its skew and its RMS residual `J` within bounds, either way. `detail` has `offsetMs`, `skewPpm` and `jitterMs`; `value` is the worst as a multiple of its limit.",
  options: {
    clocks:
      "The clock, and then its reference. Numbers are in the column's unit or, with none, are epoch seconds, milliseconds, microseconds or nanoseconds by their size. Default: `bind.clocks`, or else the table's time column against the record timestamp, which files lack and `produce` sets to the time of writing",
  },
  example: {
    table: { bind: { clocks: ['device', 'gps'] } },
    passing: rowsOf({ device: [0.002, 60.002, 120.003], gps: [0, 60, 120] }),
    failing: rowsOf({ device: [0.002, 60.012, 120.022], gps: [0, 60, 120] }),
  },
  create(args, site): Test<[WindowValues, WindowValues]> {
    const limits = MEASURES.map(({ name, unit }) =>
      args.bounds([name], (value) =>
        value.kind === 'number' && !value.unit
          ? args.fail(`give a unit, as in ${name}<=5 ${unit}.`, value)
          : args.number(value, unit),
      ),
    );
    if (limits.flat().length === 0) args.missing('a limit');
    const columns = args.columns('clocks') ?? [site.table.declared.time ?? []].flat();
    if (columns.length === 0 || columns.length > 2)
      args.fail('name two columns, as in clocks=["device_time", "gps_time"].');
    const [clock, reference = recordTimestamps()] = columns.map((column) => inMilliseconds(site, column));
    const absent =
      columns.length > 1
        ? NO_VALUES
        : 'no row has both a time and a record timestamp; in files, name two "clocks"';
    const against = columns.length > 1 ? '' : ', against the record timestamp';
    return {
      column: columns.join(','),
      summary: {
        create: () => [new WindowValues(), new WindowValues()],
        add([times, offsets], selection) {
          const own = clock(selection);
          const standard = reference(selection);
          for (let at = selection.from; at < selection.to; at++) {
            const row = selection.rows[at];
            const offset = own.numbers[row] - standard.numbers[row];
            if (!isNumber(own.kinds[row] & standard.kinds[row]) || !Number.isFinite(offset)) continue;
            times.addNumber(standard.numbers[row]);
            offsets.addNumber(offset);
          }
        },
        merge(into, other) {
          for (const [at, { numbers }] of other.entries()) into[at].addNumbers(numbers);
        },
      },
      judge(_, [{ numbers: times }, { numbers: offsets }]) {
        if (times.length === 0) return unjudged(absent);
        const firstMs = times.reduce((least, time) => Math.min(least, time));
        const line = fitLine(
          times.map((time) => time - firstMs),
          offsets,
        );
        const figures = [
          line.intercept,
          line.slope === undefined ? undefined : line.slope * 1e6,
          line.rmsResidual,
        ];
        const found = MEASURES.flatMap((measure, at) => {
          const value = figures[at];
          return value === undefined ? [] : [{ ...measure, value, bounds: limits[at] }];
        });
        const judged = found.filter(({ bounds }) => bounds.length > 0);
        const passes = judged.every(({ value, bounds }) => holds(bounds, Math.abs(value)));
        if (passes && line.slope === undefined && limits[1].length > 0)
          return unjudged('a skew needs readings at two times', times.length);
        const ratio = Math.max(...judged.map(({ value, bounds }) => Math.abs(value) / bounds[0].limit || 0));
        const parts = judged.map(
          ({ name, unit, value, bounds }) =>
            `${name} ${precise(value)} ${unit} (required ${boundsText(bounds)})`,
        );
        return {
          count: times.length,
          value: Math.min(ratio, Number.MAX_VALUE),
          reference: 1,
          outcome: outcomeIf(passes),
          reason: `${parts.join(', ')} on ${counted(times.length, 'reading')}${against}`,
          detail: Object.fromEntries(found.map(({ figure, value }) => [figure, value])),
        };
      },
    };
  },
};

function inMilliseconds(site: Site, column: string): Operand {
  const values = instants(site, column);
  const scaleOf = scaleTo(site, column, 'ms');
  const out = createCells();
  return (selected) => {
    const { block, rows, from, to } = selected;
    const { kinds, numbers } = values(selected);
    for (let at = from; at < to; at++) {
      const row = rows[at];
      const size = Math.abs(numbers[row]);
      const bySize = size < 1e11 ? 1e3 : size < 1e14 ? 1 : size < 1e17 ? 1e-3 : 1e-6;
      out.kinds[row] = kinds[row];
      out.numbers[row] =
        numbers[row] * (kinds[row] === TIME_TEXT ? 1 : (scaleOf(block.shapes[row]) ?? bySize));
    }
    return out;
  };
}

function recordTimestamps(): Operand {
  const { kinds, labels } = createCells();
  return ({ block: { timestamps }, rows, from, to }) => {
    for (let at = from; at < to; at++) kinds[rows[at]] = timestamps[rows[at]] >= 0 ? PRESENT : NULL;
    return { kinds, numbers: timestamps, labels };
  };
}
