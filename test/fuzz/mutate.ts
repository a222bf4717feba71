/** Damage of the kinds that trouble parsers: huge and negative lengths, cuts, repeats and stray bytes. */
const NUMBERS = [
  '01',
  '03',
  '7f',
  '80',
  'feffffff0f',
  'ffffffff0f',
  '8080808010',
  'feffffffffffffffff01',
  '7fffffff',
  'ffffffff',
  'ffffff7f',
  '00000000',
  'ff'.repeat(200),
].map((hex) => Buffer.from(hex, 'hex'));

export function mutateBytes(original: Buffer, { below, pick }): Buffer {
  let bytes = original;
  for (let left = 1 + below(3); left > 0; left--) {
    // Headers are at the front.
    const at = below((below(3) ? bytes.length : Math.min(bytes.length, 24)) + 1);
    const number = pick(NUMBERS);
    const [removed, added] = pick([
      [1, Buffer.of(bytes[at] ^ (1 << below(8)))],
      [1, Buffer.of(below(256))],
      [1, number],
      [number.length, number],
      [1 + below(8), Buffer.of()],
      [bytes.length, Buffer.of()],
      [0, bytes.subarray(below(at + 1), at)],
    ]);
    bytes = Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
  }
  return bytes;
}

const KEYS = [
  'type',
  'name',
  'namespace',
  'fields',
  'items',
  'values',
  'symbols',
  'size',
  'scale',
  'logicalType',
  'default',
  'aliases',
  'connect.name',
  'connect.parameters',
  'sentinel.column',
];
const VALUES = [
  ...[
    null,
    true,
    0,
    -1,
    0.5,
    16,
    2000,
    2 ** 31 - 1,
    2 ** 63,
    1e308,
    [],
    {},
    [[]],
    ['f0'],
    ['f1', 'f2'],
    ['null', 'null'],
  ],
  ...['', '.', 'f0', 'f0.f1', '__proto__', 'constructor', '"`\\\n*/', '\ud800', 'n.T0', 'n.m.T0'],
  ...['null', 'int', 'long', 'double', 'bytes', 'string', 'record', 'array', 'map', 'enum', 'fixed'],
  ...['decimal', 'uuid', 'date', 'timestamp-nanos', 'local-timestamp-millis', { scale: '7' }],
  ...[
    'io.debezium.time.MicroTimestamp',
    'io.debezium.data.VariableScaleDecimal',
    'org.apache.kafka.connect.data.Decimal',
  ],
  { type: 'array', items: 'null' },
  { type: 'record', name: 'Empty', fields: [] },
  { type: 'record', name: 'Loop', fields: [{ name: 'f0', type: 'Loop', default: {} }] },
];

export function mutateSchema(original: unknown, { below, pick }): unknown {
  const root = structuredClone({ schema: original });
  for (let left = 1 + below(2); left > 0; left--) {
    const nodes = containersIn(root);
    const node = pick(nodes);
    const key = pick(Object.keys(node)) ?? 0;
    const value = structuredClone(below(6) ? pick(VALUES) : pick(nodes));
    if (Array.isArray(node)) node.splice(Number(key), below(2), ...(below(2) ? [value] : []));
    else node[below(3) ? pick(KEYS) : key] = value;
  }
  return root.schema;
}

function containersIn(json) {
  return typeof json === 'object' && json !== null
    ? [json, ...Object.values(json).flatMap(containersIn)]
    : [];
}
