/** Seeded tables for the benchmark. Each has an `orders` table that refers to `accounts`. */
import { Random } from '../producers/estate/random.ts';
import { DAY_MS, MINUTE_MS } from '../src/core/time/zone.ts';

export type Row = Record<string, unknown> & { at: number };

export interface Shape {
  readonly schema: object;
  /** What the contract says of `orders`, besides its topic, schema, time and reference. */
  readonly checks: object;
  /** The time from one row to the next. */
  stepMs(rows: number): number;
  row(index: number, random: Random): Record<string, unknown>;
}

export const START_MS = Date.UTC(2025, 0, 6);
export const WINDOW_MS = 15 * MINUTE_MS;
export const ROWS_PER_ACCOUNT = 20;

const record = (name: string, fields: Record<string, unknown>) => ({
  type: 'record',
  name,
  fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
});
const TIME = { type: 'long', logicalType: 'timestamp-millis' };
const COMMON = { at: TIME, account_id: 'string', amount: 'double' };
const CHANNELS = ['web', 'app', 'store', 'phone'];
const twoDays = (rows: number): number => (2 * DAY_MS) / rows;
const pick = (list: readonly string[], random: Random): string => list[random.below(list.length)];
/** One key in 5,000 repeats the one before it. */
const keyNumber = (index: number): number => (index % 5000 === 4999 ? index - 1 : index);

export const ACCOUNT_SCHEMA = record('Account', { account_id: 'string', at: TIME });

const plain: Shape = {
  schema: record('Order', {
    order_id: 'string',
    ...COMMON,
    quantity: 'int',
    channel: { type: 'enum', name: 'Channel', symbols: CHANNELS },
    email: ['null', 'string'],
    coupon: ['null', 'string'],
  }),
  checks: { key: ['order_id'], nulls: { email: '4%', coupon: '70%' }, drift: ['amount'] },
  stepMs: twoDays,
  row: (index, random) => ({
    order_id: `ORD-${1e9 + keyNumber(index)}`,
    quantity: 1 + random.below(9),
    channel: pick(CHANNELS, random),
    email: random.chance(0.04) ? null : `user${random.below(1e7)}@example.com`,
    coupon: random.chance(0.7) ? null : `SAVE${random.below(100)}`,
  }),
};

const WIDE = Array.from({ length: 196 }, (_, at) => `c${at}`);

const wide: Shape = {
  schema: record('Order', {
    order_id: 'long',
    ...COMMON,
    ...Object.fromEntries(WIDE.map((name, at) => [name, ['null', at % 2 ? 'string' : 'double']])),
  }),
  checks: { key: ['order_id'], nulls: WIDE.slice(0, 50), drift: ['amount', ...WIDE.slice(0, 4)] },
  stepMs: twoDays,
  row: (index, random) => ({
    order_id: keyNumber(index),
    ...Object.fromEntries(
      WIDE.map((name, at) => [
        name,
        random.chance(0.1) ? null : at % 2 ? pick(CHANNELS, random) : random.next(),
      ]),
    ),
  }),
};

const nested: Shape = {
  schema: record('Order', {
    ...COMMON,
    id: record('Id', { tenant: 'int', uuid: { type: 'string', logicalType: 'uuid' } }),
    buyer: record('Buyer', { address: ['null', record('Address', { city: 'string', latitude: 'double' })] }),
    lines: { type: 'array', items: record('Line', { sku: 'string', quantity: 'int' }) },
    tags: { type: 'map', values: 'string' },
  }),
  checks: {
    key: ['id.tenant', 'id.uuid'],
    nulls: ['buyer.address.city', 'tags.channel'],
    drift: ['buyer.address.latitude', 'buyer.address.city'],
  },
  stepMs: twoDays,
  row: (index, random) => ({
    id: {
      tenant: keyNumber(index) % 7,
      uuid: uuidOf(keyNumber(index)),
    },
    buyer: {
      address: random.chance(0.05)
        ? null
        : { city: `city ${random.below(300)}`, latitude: random.between(40.6, 40.9) },
    },
    lines: Array.from({ length: 1 + random.below(4) }, () => ({
      sku: `SKU-${random.below(1e5)}`,
      quantity: 1,
    })),
    tags: { channel: pick(CHANNELS, random) },
  }),
};

const DEPTH = 12;
const LEVELS = Array.from({ length: DEPTH }, (_, level) => level);
const DEEPEST = LEVELS.map(() => 'inner').join('.');

const deep: Shape = {
  schema: record('Order', {
    order_id: 'long',
    ...COMMON,
    inner: LEVELS.reduce<object>(
      (inner, level) => (level ? ['null', record(`Level${level}`, { label: 'string', inner })] : inner),
      record('Leaf', { score: ['null', 'double'] }),
    ),
  }),
  checks: { key: ['order_id'], nulls: [`${DEEPEST}.score`], drift: [`${DEEPEST}.score`] },
  stepMs: twoDays,
  row: (index, random) => ({
    order_id: keyNumber(index),
    inner: LEVELS.reduce<object>(
      (inner, level) => (level ? { label: pick(CHANNELS, random), inner } : inner),
      { score: random.chance(0.05) ? null : random.next() },
    ),
  }),
};

/** As scattered as a random UUID, and the same for the same number. */
function uuidOf(number: number): string {
  const hex = [0x9e3779b1, 0x85ebca6b, 0xc2b2ae35, 0x27d4eb2f]
    .map((odd) => (Math.imul(number + 1, odd) >>> 0).toString(16).padStart(8, '0'))
    .join('');
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-a${hex.slice(17, 20)}-${hex.slice(20)}`;
}

const uuid: Shape = {
  ...plain,
  row: (index, random) => ({ ...plain.row(index, random), order_id: uuidOf(keyNumber(index)) }),
};

export const SHAPES = {
  deep,
  uuid,
  composite: {
    ...plain,
    checks: { ...plain.checks, key: ['order_id', 'quantity', 'channel'] },
  } satisfies Shape,
  /** Every key is still within the duplicate horizon at the end. */
  oneDay: { ...plain, stepMs: (rows) => (DAY_MS - WINDOW_MS) / rows } satisfies Shape,
  plain,
  wide,
  nested,
  sparse: { ...plain, stepMs: () => WINDOW_MS } satisfies Shape,
};

/** An account opens before its first order. One order in 2,000 names an account that never does. */
export function* rowsOf(
  shape: Shape,
  rows: number,
  startMs = START_MS,
): Generator<['accounts' | 'orders', Row]> {
  const random = new Random(1);
  const stepMs = shape.stepMs(rows);
  for (let index = 0; index < rows; index++) {
    const at = Math.floor(startMs + index * stepMs);
    const newest = Math.floor(index / ROWS_PER_ACCOUNT);
    if (index % ROWS_PER_ACCOUNT === 0) yield ['accounts', { account_id: `ACC-${newest}`, at }];
    const account = index % 2000 === 1999 ? 'none' : random.below(newest + 1);
    const amount = Math.round(100 * Math.exp(4 + 0.8 * random.normal())) / 100;
    yield ['orders', { at, account_id: `ACC-${account}`, amount, ...shape.row(index, random) }];
  }
}
