/** Random schemas, and values in avsc's wrapped-union form. */
import fc from 'fast-check';

export function diceOf(seed) {
  const rolls = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 4093 });
  let next = 0;
  const below = (limit) => (rolls[next % rolls.length] + Math.floor(next++ / rolls.length)) % limit;
  return {
    below,
    pick: (choices) => choices[below(choices.length)],
    list: (limit, make) => Array.from({ length: below(limit) }, (_, index) => make(index)),
  };
}

const PRIMITIVES = ['null', 'boolean', 'int', 'long', 'float', 'double', 'bytes', 'string'];
const TIMESTAMPS = ['', 'local-'].flatMap((zone) =>
  ['millis', 'micros', 'nanos'].map((unit) => `${zone}timestamp-${unit}`),
);
export const MAP_KEYS = ['a', 'ab', 'é', ''];

export function randomSchema({ below, pick, list }) {
  const finished = [];
  let names = 0;
  const named = (schema) => {
    finished.push(schema.name);
    return schema;
  };
  const name = () => `${pick(['n', 'n.m'])}.T${names++}`;
  const decimal = () => ({ logicalType: 'decimal', precision: 38, scale: pick([0, 2, 9, 30]) });
  const record = (depth, open) => {
    const own = name();
    const count = depth === 0 ? pick([3, 6, 9, 30]) : below(4);
    const fields = Array.from({ length: count }, (_, i) => ({
      name: `f${i}`,
      type: type(depth + 1, [...open, own]),
    }));
    return named({ type: 'record', name: own, fields });
  };
  const leaves = [
    () => pick(PRIMITIVES),
    () => pick(PRIMITIVES),
    () => ({ type: pick(PRIMITIVES) }),
    () => ({ type: 'long', logicalType: pick([...TIMESTAMPS, 'time-micros', 'unheard-of']) }),
    () => ({ type: 'int', logicalType: pick(['date', 'time-millis']) }),
    () => ({ type: 'bytes', ...decimal() }),
    () => named({ type: 'fixed', name: name(), size: 1 + below(16), ...(below(2) ? decimal() : {}) }),
    () => named({ type: 'fixed', name: name(), size: 16, logicalType: 'uuid' }),
    () => named({ type: 'enum', name: name(), symbols: ['A', ...list(pick([3, 90]), (i) => `S${i}`)] }),
    () => pick([...finished, 'string']),
  ];
  const single = (depth, open) => {
    if (depth > 3 || below(3) > 0) return pick(leaves)();
    return pick([
      () => record(depth, open),
      () => record(depth, open),
      () => ({ type: 'array', items: below(6) ? type(depth + 1, open) : pick(open) }),
      () => ({ type: 'map', values: below(6) ? type(depth + 1, open) : pick(open) }),
    ])();
  };
  const type = (depth, open) => {
    if (below(3) > 0) return single(depth, open);
    if (below(6) === 0) return ['null', pick(open)];
    const branches = new Map();
    for (let left = 1 + below(4); left > 0; left--) {
      const defined = finished.length;
      const branch = below(4) ? single(depth, open) : 'null';
      if (branches.has(branchName(branch))) finished.length = defined;
      else branches.set(branchName(branch), branch);
    }
    return [...branches.values()];
  };
  return record(0, []);
}

export function branchName(schema) {
  return schema.name ?? schema.type ?? schema;
}

const LONGS = [0n, -1n, 63n, 64n, 2n ** 31n, 2n ** 53n + 1n, -(2n ** 52n) - 1n, 2n ** 63n - 1n, -(2n ** 63n)];
const DOUBLES = [0, -0, 42, 0.1, -1.5, 1e300, 2 ** 63, 1_700_000_000.5, Number.NaN, Infinity, -Infinity];
const TEXTS = ['', 'a', '42', '042', 'é😀', '2024-03-10T02:30:00', '2024-01-01T00:00:00Z', 'x'.repeat(300)];

/** For an avsc type. */
export function randomValue(type, dice, depth = 0) {
  const { below, pick, list } = dice;
  const bytes = (length) => Buffer.from(Array.from({ length }, () => pick([0, 0, 0xff, below(256)])));
  const inner = (child) => randomValue(child, dice, depth + 1);
  const most = depth > 4 ? 1 : 4;
  switch (type.typeName) {
    case 'null':
      return null;
    case 'boolean':
      return below(2) === 1;
    case 'int':
      return pick([2 ** 31 - 1, -(2 ** 31), below(40_000) - 20_000, below(100)]);
    case 'abstract:long':
      return below(3) ? BigInt.asIntN(1 + below(64), BigInt(below(2 ** 30)) ** 3n) : pick(LONGS);
    case 'float':
    case 'double':
      return below(2) ? pick(DOUBLES) : below(1e6) / 100;
    case 'string':
      return below(3) ? pick(TEXTS) : `k${below(1e6)}`;
    case 'bytes':
      return bytes(below(18));
    case 'fixed':
      return bytes(type.size);
    case 'enum':
      return pick(type.symbols);
    case 'array':
      return list(most, () => inner(type.itemsType));
    case 'map':
      return Object.fromEntries(list(most, () => [pick(MAP_KEYS), inner(type.valuesType)]));
    case 'record':
      return Object.fromEntries(type.fields.map((field) => [field.name, inner(field.type)]));
    default: {
      const branch = depth > 6 ? type.types[0] : pick(type.types);
      return branch.typeName === 'null' ? null : { [branch.branchName]: inner(branch) };
    }
  }
}

/** Mostly paths that exist, in a few readings each. */
export function randomRequests(root, { below, pick, list }) {
  const path = (type, steps) => {
    if (type.types) return path(pick(type.types), steps);
    if (steps.length > 0 && below(5) === 0) return steps;
    if (type.valuesType) return path(type.valuesType, [...steps, pick(MAP_KEYS)]);
    if (!type.fields?.length) return below(12) ? steps : [...steps, 'absent'];
    const field = pick(type.fields);
    return path(field.type, [...steps, field.name]);
  };
  const paths = list(20, () => path(root, []).join('.'));
  const readings = () => ['presence', 'key', 'value', 'time'].filter(() => below(3) > 0);
  return [...new Set(paths)].flatMap((column) => readings().map((as) => `${as}:${column}`));
}
