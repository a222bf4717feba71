/** What the declared units say, for the rows of each writer's schema. */
import { decodedRows, type Finding } from '../../checks/check.ts';
import {
  callOf,
  columnOf,
  literalOf,
  parseExpression,
  type Syntax,
  TextError,
} from '../../expression/syntax.ts';
import type { RowShape } from '../../rows.ts';
import type { SummaryKind } from '../../summaries/summary.ts';
import { own } from '../declarations.ts';
import { type AssertionKind, rowsOf, type Site, type Test } from '../kind.ts';
import { NO_VALUES, outcomeIf, unjudged } from '../limits.ts';
import { unitOf } from '../readings.ts';
import { convertsToSi, type Dimension, dimensionText, parseDimension, parseUnit, times } from '../units.ts';

/** Rows by the units that their schema gives, as JSON. */
type RowsByUnits = Record<string, number>;
type Units = Pick<RowShape, 'units'>;
type Ruling = { readonly outcome: Finding['outcome']; readonly reason: string };

const names = new WeakMap<object, string>();

const rowsByUnits: SummaryKind<RowsByUnits> = {
  create: () => ({}),
  add(summary, { block: { shapes }, rows, from, to }) {
    for (let start = from, at = from; start < to; start = at) {
      const shape = shapes[rows[start]];
      while (at < to && shapes[rows[at]] === shape) at++;
      const units = shape?.units;
      if (units && !names.has(units)) names.set(units, JSON.stringify([...units]));
      const name = (units && names.get(units)) ?? '[]';
      summary[name] = (summary[name] ?? 0) + at - start;
    }
  },
  merge(into, other) {
    for (const [name, rows] of Object.entries(other)) into[name] = (into[name] ?? 0) + rows;
  },
};

function unitsTest(column: string | undefined, rule: (units: Units) => Ruling): Test<RowsByUnits> {
  return {
    column,
    summary: rowsByUnits,
    judge(_, summary, { counts }) {
      const rulings = Object.keys(summary)
        .sort()
        .map((name) => ({ ...rule({ units: new Map(JSON.parse(name)) }), rows: summary[name] }));
      const [worst] = ['warn', 'unknown', 'ok'].flatMap((each) =>
        rulings.filter(({ outcome }) => outcome === each),
      );
      if (!worst || worst.outcome === 'unknown') return unjudged(worst?.reason ?? NO_VALUES);
      const count = rulings.reduce((sum, { outcome, rows }) => sum + (outcome === 'warn' ? rows : 0), 0);
      return {
        count,
        value: count / decodedRows(counts),
        reference: 0,
        outcome: worst.outcome,
        reason: worst.reason,
      };
    },
  };
}

const NAME_IT = 'name one under "units", or in the "unit" property of its Avro field';

export const dimension: AssertionKind = {
  name: 'units.dim',
  written: 'DIM("t_arr","[T]")',
  severity: 'S3',
  holds:
    'A column, or arithmetic on columns such as `"ell / c_ref"`, has the dimension. It is built from `L`, `M`, `T`, `I`, `Theta`, `N` and `J`, as in `[L][T]^-1` or `[L]/[T]`; `[1]` has none. A column with no unit makes it `unknown`.',
  example: {
    table: { units: { t_arr: 'ms' } },
    failingTable: { units: { t_arr: 'm' } },
    passing: rowsOf({ t_arr: [12] }),
    failing: rowsOf({ t_arr: [12] }),
  },
  create(args, site) {
    const { declared } = site.table;
    const subject = args.next('column') ?? args.missing('a column');
    const text = args.text(subject);
    const given = args.next('dimension') ?? args.missing('a dimension');
    const wanted = dimensionText(
      parseDimension(args.text(given)) ??
        args.fail('expected a dimension such as "[T]" or "[L][T]^-1".', given),
    );
    const columns = new Set<string>();
    const leaf = (column: string): Formula => {
      if (own(declared.constants, column) === undefined) site.read(column, 'presence');
      columns.add(column);
      return (dimensions) => dimensions.get(column) as Dimension;
    };
    const isColumn =
      subject.kind === 'word' || !/[-+*/(["]/.test(text) || own(declared.units, text) !== undefined;
    const formula = isColumn
      ? leaf(text)
      : args.compiled(subject, (source) => formulaOf(parseExpression(source), leaf));
    return unitsTest(text, (units) => {
      const dimensions = new Map<string, Dimension>();
      const spelled: string[] = [];
      for (const column of columns) {
        const unit = unitOf(site, column, units) ?? (column === declared.time ? 's' : undefined);
        if (unit === undefined) return { outcome: 'unknown', reason: `${column} has no unit; ${NAME_IT}` };
        const parsed = parseUnit(unit);
        if (!parsed)
          return { outcome: 'warn', reason: `${column} is in ${quoted(unit)}, which is no known unit` };
        dimensions.set(column, parsed.dimension);
        spelled.push(`${column} in ${quoted(unit)}`);
      }
      const found = formula(dimensions);
      const is = found ? `is ${dimensionText(found)}` : 'adds unlike dimensions';
      const outcome = outcomeIf(!!found && dimensionText(found) === wanted);
      return { outcome, reason: `${text} ${is} (${spelled.join(', ')}), required ${wanted}` };
    });
  },
};

/** A unit may come from a producer's schema. */
function quoted(unit: string): string {
  return JSON.stringify(unit.slice(0, 40));
}

/** Undefined where unlike dimensions are added. */
type Formula = (dimensions: ReadonlyMap<string, Dimension>) => Dimension | undefined;

function formulaOf(node: Syntax, leaf: (column: string) => Formula): Formula {
  const column = columnOf(node);
  if (column !== undefined) return leaf(column);
  if (typeof literalOf(node) === 'number') return () => ({});
  if (node.op === '-_') return formulaOf(node.args, leaf);
  if (node.op === '+' || node.op === '-' || node.op === '*' || node.op === '/') {
    const [left, right] = node.args.map((side) => formulaOf(side, leaf));
    return (dimensions) => {
      const [a, b] = [left(dimensions), right(dimensions)];
      if (!a || !b) return undefined;
      if (node.op === '*' || node.op === '/') return times(a, b, node.op === '*' ? 1 : -1);
      return dimensionText(a) === dimensionText(b) ? a : undefined;
    };
  }
  const { name, args = [] } = callOf(node) ?? {};
  const power =
    name === 'pow' && args.length === 2
      ? literalOf(args[1])
      : args.length === 1 && own({ abs: 1, sqrt: 0.5 }, name ?? '');
  if (typeof power !== 'number')
    throw new TextError('expected columns and numbers, with + - * /, abs, sqrt or pow(x, 2).', node.start);
  const inner = formulaOf(args[0], leaf);
  return (dimensions) => {
    const base = inner(dimensions);
    return base && times({}, base, power);
  };
}

export const unitSystem: AssertionKind = {
  name: 'units.unit_system',
  written: 'UNIT_SYSTEM("SI")',
  severity: 'S2',
  holds:
    'Every declared unit is an SI unit or converts to one, as `ft` and `°F` do. Money, bytes and unknown units do not.',
  options: {
    fields: 'Look at just these columns, and fail one that has no unit',
    strict: '`true` also fails a unit that is not a power of ten times an SI unit, such as `ft` or `h`',
  },
  example: {
    table: { units: { ell: 'ft' } },
    failingTable: { units: { ell: 'paces' } },
    passing: rowsOf({ ell: [3] }),
    failing: rowsOf({ ell: [3] }),
  },
  create(args, site) {
    args.choice(args.next('system'), ['SI']);
    const listed = args.named('fields');
    const fields = listed && args.texts(listed);
    const isStrict = args.flag('strict') ?? false;
    for (const field of fields ?? []) site.read(field, 'presence');
    return unitsTest(fields?.join(','), (units) => {
      const columns = fields ?? unitColumns(site, units);
      if (columns.length === 0) return { outcome: 'unknown', reason: `no column has a unit; ${NAME_IT}` };
      const wrong = columns.flatMap((column) => {
        const unit = unitOf(site, column, units);
        return unit !== undefined && isSi(unit, isStrict)
          ? []
          : [`${column} in ${unit === undefined ? 'no unit' : quoted(unit)}`];
      });
      const which = wrong.length > 0 ? `: ${wrong.slice(0, 5).join(', ')}` : '';
      const reason = `${wrong.length} of ${columns.length} units ${isStrict ? 'are not' : 'do not convert to'} SI${which}`;
      return { outcome: outcomeIf(wrong.length === 0), reason };
    });
  },
};

function unitColumns({ table }: Site, { units }: Units): string[] {
  return [...new Set([...Object.keys(table.declared.units ?? {}), ...(units?.keys() ?? [])])];
}

function isSi(text: string, isStrict: boolean): boolean {
  const unit = parseUnit(text);
  if (!unit || !convertsToSi(unit)) return false;
  const digits = Math.log10(unit.scale);
  return !isStrict || Math.abs(digits - Math.round(digits)) < 1e-9;
}
