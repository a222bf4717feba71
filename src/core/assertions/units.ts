/** Units of measure, as a scale and a dimension. */
import { quantities } from '../expression/libraries.ts';

/** The power of each base dimension, leaving out zeros. */
export type Dimension = Readonly<Record<string, number>>;

export interface Unit {
  /** One of it in SI base units. */
  readonly scale: number;
  readonly dimension: Dimension;
}

const BASES: Record<string, string> = {
  '<meter>': 'L',
  '<kilogram>': 'M',
  '<second>': 'T',
  '<ampere>': 'I',
  '<kelvin>': 'Θ',
  '<temp-K>': 'Θ',
  '<mole>': 'N',
  '<candela>': 'J',
};
const SI_DIMENSIONS = new Set(Object.values(BASES));
const DIMENSIONLESS = ['<1>', '<each>', '<radian>', '<steradian>', '<decibel>'];
const RESPELLED = new Map(Object.entries({ K: 'degK', '°C': 'degC', '°F': 'degF', '°': 'deg', Cel: 'degC' }));
const LONGEST_CHARACTERS = 100;
const KEPT_UNITS = 1000;

const known = new Map<string, Unit | undefined>();

/** Undefined for text that is no known unit. */
export function parseUnit(text: string): Unit | undefined {
  if (known.size >= KEPT_UNITS) known.clear();
  if (!known.has(text)) known.set(text, parseProduct(text, namedUnit));
  return known.get(text);
}

/** Reads "[T]", "[L]/[T]^2", "[L T^-1]" or "1". */
export function parseDimension(text: string): Dimension | undefined {
  const spelled = text
    .replace(/\[/g, '(')
    .replace(/\]/g, ')')
    .replace(/Theta|θ/g, 'Θ');
  const base = (name: string) =>
    SI_DIMENSIONS.has(name) ? { scale: 1, dimension: { [name]: 1 } } : undefined;
  return parseProduct(spelled, base)?.dimension;
}

function namedUnit(name: string): Unit | undefined {
  const base = quantities()
    .parse(`1 ${RESPELLED.get(name) ?? name}`)
    ?.toBase();
  if (!base) return undefined;
  const powers = (parts: readonly string[], power: number): Dimension[] =>
    parts
      .filter((part) => !DIMENSIONLESS.includes(part))
      .map((part) => ({ [BASES[part] ?? part.slice(1, -1)]: power }));
  const dimension = [...powers(base.numerator, 1), ...powers(base.denominator, -1)].reduce(
    (a, b) => times(a, b),
    {},
  );
  return { scale: base.scalar, dimension };
}

/** Names joined by spaces, "*", "." or "/", with brackets and powers. The library takes too few of these forms. */
function parseProduct(text: string, named: (name: string) => Unit | undefined): Unit | undefined {
  if (text.length > LONGEST_CHARACTERS) return undefined;
  const plain = text
    .replace(/²/g, '2')
    .replace(/³/g, '3')
    .replace(/\^|\*\*/g, '');
  const tokens = plain.match(/[\p{L}°%]+(?:-?\d+)?|\)(?:-?\d+)?|[^\s*.·]/gu) ?? [];
  const product = (isInner: boolean): Unit | undefined => {
    let unit: Unit = { scale: 1, dimension: {} };
    while (tokens.length > 0 && !(isInner && tokens[0]?.startsWith(')'))) {
      const sign = tokens[0] === '/' && tokens.shift() ? -1 : 1;
      const token = tokens.shift();
      if (token === '1') continue;
      const factor = token === '(' ? product(true) : token?.match(/^[\p{L}°%]+/u)?.map(named)[0];
      const end = token === '(' ? tokens.shift() : token;
      if (!factor || end === undefined) return undefined;
      const power = sign * Number(/-?\d+$/.exec(end)?.[0] ?? 1);
      unit = {
        scale: unit.scale * factor.scale ** power,
        dimension: times(unit.dimension, factor.dimension, power),
      };
    }
    return unit;
  };
  return product(false);
}

export function times(left: Dimension, right: Dimension, power = 1): Dimension {
  const product = { ...left };
  for (const [base, own] of Object.entries(right)) product[base] = (product[base] ?? 0) + own * power;
  return Object.fromEntries(Object.entries(product).filter(([, each]) => each !== 0));
}

/** One spelling for each dimension, so that equal ones have equal text. */
export function dimensionText(dimension: Dimension): string {
  const parts = Object.keys(dimension)
    .sort()
    .map((base) => `[${base}]${dimension[base] === 1 ? '' : `^${dimension[base]}`}`);
  return parts.join('') || '[1]';
}

export function convertsToSi({ dimension }: Unit): boolean {
  return Object.keys(dimension).every((base) => SI_DIMENSIONS.has(base));
}

/** How many of `to` make one `from`; undefined if they measure different things. */
export function conversion(from: string, to: string): number | undefined {
  if (from === to) return 1;
  const [source, target] = [parseUnit(from), parseUnit(to)];
  if (!source || !target || dimensionText(source.dimension) !== dimensionText(target.dimension))
    return undefined;
  return source.scale / target.scale;
}
