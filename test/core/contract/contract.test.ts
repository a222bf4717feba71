import { describe, expect, it } from 'vitest';
import {
  buildContract,
  parseContract,
  requireColumns,
  tableOf,
} from '../../../src/core/contract/contract.ts';
import { DAY, HOUR, MINUTE, Rig, resultOf, times } from '../../support/engine.ts';

const parse = (text) => parseContract(text, 'sentinel.yaml', (path) => `/base/${path}`);
/** The settings start on line 3. */
const table = (settings) => `tables:\n  orders:\n${settings.replace(/^/gm, '    ')}\n`;
const top = (settings) => `tables: { orders: {} }\n${settings}\n`;

function errorOf(action) {
  try {
    action();
  } catch (error) {
    expect(error).toMatchObject({ name: 'SentinelError', code: 'contract' });
    return error.message;
  }
  return 'accepted';
}

function refuses(cases) {
  it.each(cases)('%j', (text, line, ...parts) => {
    const [first] = errorOf(() => parse(text)).split('\n');
    expect(first).toMatch(new RegExp(`^sentinel\\.yaml:${line}: `));
    for (const part of parts) expect(first).toContain(part);
  });
}

describe('an unknown key gets its line and a suggestion', () => {
  refuses([
    ['table:\n  orders: {}', 1, 'Did you mean "tables"?'],
    [top('timeZone: UTC'), 2, 'Did you mean "timezone"?'],
    [top('nulls: [email]'), 2, 'under a table'],
    [top('kafka:\n  broker: localhost:9092'), 3, 'Did you mean "brokers"?'],
    [top('registry:\n  uri: x'), 3, 'Did you mean "url"?'],
    [top('topics:\n  alerts: x'), 3, 'Did you mean "alert"?'],
    [table('time: at\nkeys: [id]'), 4, 'tables.orders.keys', 'Did you mean "key"?'],
    [table('orphans: []'), 3, '"references"'],
    [table('colour: red'), 3, 'time', 'drift', 'readable'],
    [table('constructor: 1'), 3, 'unknown key "constructor"'],
    [table('file:\n  delimeter: ";"'), 4, 'Did you mean "delimiter"?'],
    [table('volume:\n  expect: 5'), 4, 'Did you mean "expected"?'],
    [table('nulls:\n  email:\n    wrn: 4%'), 5, 'Did you mean "warn"?'],
    [table('key: id\nduplicates:\n  witin: 1h'), 5, 'Did you mean "within"?'],
    [table('references:\n  - to: orders\n    column: id'), 5, 'Did you mean "columns"?'],
    [table('freshness:\n  critcal: 1h'), 4, 'Did you mean "critical"?'],
    [table('drift:\n  x:\n    days: 3\n    edge: [1]'), 6, 'Did you mean "edges"?'],
    [table('readable:\n  warning: 1%'), 4, 'warn'],
  ]);
});

describe('a wrong value is quoted, with what to write', () => {
  refuses([
    [table('window: 15'), 3, 'found 15', '15m'],
    [table('window: 36h'), 3, '"36h"', 'whole days'],
    [table('window: 999999999d'), 3, '999999999d'],
    [table('window: 9999999mo'), 3, '9999999mo'],
    [table('grace: 999999999d'), 3, '100 years'],
    [table('timezone: New York'), 3, '"New York"', 'America/New_York'],
    [table('gate: yes'), 3, '"yes"', 'true or false'],
    [table('clearAfter: 0'), 3, 'never'],
    [table('framing: avro'), 3, '"avro"', '"confluent"'],
    [table('key: []'), 3, 'is empty'],
    [table('key: { id: 1 }'), 3, '{"id":1}', 'column name'],
    [table('nulls: { email: 4 }'), 3, 'found 4', '4%'],
    [table('nulls: { email: 140% }'), 3, '"140%"'],
    [table('nulls: [a, a]'), 3, '"a" twice'],
    [table('volume: 100'), 3, 'found 100', 'false', 'expected, count'],
    [table('volume:\n  expected: -1'), 4, 'at least 0', 'found -1'],
    [table('volume:\n  warn: 50%\n  critical: 20%'), 4, 'Lower warn'],
    [table('drift:\n  x: { days: 100 }'), 4, 'at most 90'],
    [table('drift:\n  x: { edges: [1, 2], shares: [0.5, 0.5] }'), 4, 'one more share'],
    [table('drift:\n  x: { edges: [2, 1], shares: [0.5, 0.3, 0.2] }'), 4, 'ascend'],
    [table('drift:\n  x: { categories: { a: 50% } }'), 4, '0.5', 'add up to 1'],
    [table('freshness: { critical: 09:00 }'), 3, 'window: 1d'],
    [table('duplicates: { within: 1h }'), 3, 'key: [column]'],
    [top('kafka: localhost:9092'), 2, 'brokers'],
    ['tables:\n  my orders: {}', 2, 'letters'],
    ['tables:\n  alert: {}', 2, 'which the checker writes'],
  ]);
});

describe('a reference needs a parent with a matching key', () => {
  const references = (to) => table(`references:\n  - columns: id\n    to: ${to}`);
  refuses([
    [references('order'), 5, 'Did you mean "orders"?'],
    [references('toString'), 5, 'no table "toString"'],
    [references('orders'), 5, 'has no key'],
    [`${references('shops')}  shops: { key: [town, id] }`, 5, '[town, id]'],
    [table('references:\n  - columns: id'), 4, 'to: is missing'],
  ]);
});

describe('YAML as people type it', () => {
  refuses([
    ['', 1, 'empty', 'tables:'],
    ['# to do\n', 1, 'empty'],
    ['tables: {}', 1, 'no table'],
    ['tables:\n\torders: {}', 2, 'Use spaces'],
    ['\ufefftables:\r\n  orders:\r\n    tme: at\r\n', 3, 'Did you mean "time"?'],
    [table('time: a\ntime: b'), 4, 'twice'],
    [`${table('time: a')}---\nname: x`, 4, 'second document'],
    [table('owner: @billing'), 3, 'quote'],
    [table('time:at'), 2, '"time:at"', '"key: value"'],
    ['tables:\n  orders:\n  time: at', 3, 'tables.time'],
    ['tables:\n  orders: *usual', 2, 'no anchor &usual'],
    ['tables:\n  orders: &self\n    owner: *self', 3, 'contains itself'],
    ['tables:\n  __proto__: {}\n  orders: {}', 2, '__proto__', '"topic"'],
    [table('nulls:\n  __proto__: 4%'), 4, '__proto__', 'list form'],
    [table('nulls: email, phone'), 3, 'Write [email, phone].'],
  ]);

  it('points through anchors and merges, and lists every problem', () => {
    const text = 'tables:\n  a: &usual\n    window: 5\n  b: *usual\n  c:\n    <<: *usual\n    gate: 1';
    expect(errorOf(() => parse(text)).match(/^\S+ \S+/gm)).toEqual([
      'sentinel.yaml:3: tables.a.window:',
      'sentinel.yaml:3: tables.b.window:',
      'sentinel.yaml:3: tables.c.window:',
      'sentinel.yaml:7: tables.c.gate:',
    ]);
  });

  it('takes a byte order mark, CRLF, merges and a table with no settings', () => {
    const lines = ['\ufefftables:', '  a: &usual { time: at }', '  b: { <<: *usual, key: id }', '  c:', ''];
    const { tables } = parse(lines.join('\r\n'));
    expect([...tables.values()].map(({ rules }) => rules.time)).toEqual(['at', 'at', null]);
    expect(tables.get('c').checks.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['volume', 'freshness', 'readable']),
    );
  });

  it.each(['4%', '4 %', '4.0%', 0.04, '.04', '4e-2'])('reads the rate %s', (rate) => {
    expect(resultOf(new Rig({ nulls: { email: rate } }).window(times(2)), 'nulls').reference).toBe(0.04);
  });

  it('treats names that objects inherit as names', () => {
    const contract = parse(
      'tables:\n  constructor: { key: toString, nulls: [__proto__], drift: { constructor: } }',
    );
    const columns = tableOf(contract, 'constructor').checks.flatMap(({ column }) => column ?? []);
    expect(columns).toEqual(['__proto__', 'toString', 'constructor']);
  });
});

describe('columns', () => {
  const missing = (settings, available) => {
    const contract = parse(table(settings));
    return errorOf(() =>
      requireColumns(contract, tableOf(contract, 'orders').mentions, available, 'orders.csv'),
    );
  };

  it('that the source lacks are each named with their line', () => {
    expect(missing('time: At\nnulls:\n  - id\n  - emial', ['at', 'id', 'email']).split('\n')).toEqual([
      expect.stringMatching(/^sentinel\.yaml:3: .*orders\.csv has no column "At"\. Did you mean "at"\?$/),
      expect.stringMatching(/^sentinel\.yaml:6: .*"emial"\. Did you mean "email"\?$/),
    ]);
  });

  it('typed as a list without brackets are pointed out', () => {
    expect(missing('key: shop, id', ['shop', 'id'])).toContain('write [shop, id]');
  });

  it('may lie anywhere below a map', () => {
    expect(missing('nulls: [tags.colour]', ['tags.*'])).toBe('accepted');
    expect(missing('nulls: [tagsy]', ['tags.*'])).toContain('no column "tagsy"');
  });
});

describe('settings', () => {
  it('have the documented defaults', () => {
    expect(tableOf(buildContract({ tables: { orders: { key: 'id' } } }), 'orders')).toMatchObject({
      topic: 'orders',
      grid: { sizeMs: 15 * MINUTE },
      rules: { time: null, timezone: 'UTC', graceMs: 5 * MINUTE },
      horizons: { withinMs: DAY, reloadWithinMs: 2 * DAY },
      clearAfter: 4,
      gate: false,
    });
  });

  it('pass from the top to tables that do not override them', () => {
    const contract = parse(`window: 1h\ngrace: 1m\n${table('grace: 0\nschema: orders.avsc')}`);
    expect(tableOf(contract, 'orders')).toMatchObject({
      grid: { sizeMs: HOUR },
      rules: { graceMs: 0 },
      schemaFile: '/base/orders.avsc',
    });
  });
});
