/** What can be told from a table's assertions before any is built. */
import { TextError } from '../expression/syntax.ts';
import { type Declarations, textOf } from './declarations.ts';
import { type Call, parseAssertion, type Statement, type Value } from './syntax.ts';

export function isStatement(value: Value): value is Statement {
  return value.kind === 'call' || value.kind === 'if';
}

const known = new WeakMap<Declarations, Call[]>();

/** Every call that the table's tags leave in force, at any depth. Faulty entries are refused when they are built. */
export function callsInForce(declared: Declarations): readonly Call[] {
  const within = (value: Value): Call[] => {
    if (value.kind === 'if') return declared.tags.includes(value.tag) ? within(value.body) : [];
    return value.kind === 'call' ? [value, ...value.args.flatMap((each) => within(each.value))] : [];
  };
  const calls =
    known.get(declared) ??
    declared.assert.flatMap((entry) => {
      try {
        return within(parseAssertion(textOf(entry)));
      } catch (error) {
        if (error instanceof TextError) return [];
        throw error;
      }
    });
  known.set(declared, calls);
  return calls;
}

/** Undefined unless the call reads like RELAX(OUTLIER_RATE, x2). */
export function relaxationOf({ name, args }: Call): { target: string; factor: number } | undefined {
  const [target, times] = args.map(({ value }) => value);
  if (name !== 'RELAX' || args.length !== 2 || !('text' in target) || times.kind !== 'word') return undefined;
  const factor = Number(/^x([\d.]+)$/i.exec(times.text)?.[1]);
  return factor > 0 ? { target: target.text, factor } : undefined;
}

/** The table and columns that the right side of an FK names. A table's name may itself have dots. */
export function parentOf(
  to: Value,
  tables: readonly string[],
): { table: string; columns: string[] } | undefined {
  const paths = (to.kind === 'list' ? to.items : [to]).map((item) => ('text' in item ? item.text : ''));
  const [table] = tables
    .filter((name) => paths.length > 0 && paths.every((path) => path.startsWith(`${name}.`)))
    .sort((a, b) => b.length - a.length);
  return table === undefined
    ? undefined
    : { table, columns: paths.map((path) => path.slice(table.length + 1)) };
}

/** The columns of `parent` that the first FK to it refers to. */
export function referredColumns(
  tables: Readonly<Record<string, Declarations>>,
  parent: string,
): string[] | undefined {
  for (const declared of Object.values(tables)) {
    for (const { name, args } of callsInForce(declared)) {
      const link = args[0]?.value;
      const found =
        name === 'FK' && link?.kind === 'link' ? parentOf(link.to, Object.keys(tables)) : undefined;
      if (found?.table === parent) return found.columns;
    }
  }
  return undefined;
}
