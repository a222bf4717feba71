import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { canonicalForm, crc64 } from '../../../src/codecs/avro/canonical.ts';
import { parseSchema } from '../../../src/codecs/avro/parse-schema.ts';
import { confluentPrefix, singleObjectPrefix } from '../../../src/runtime/schemas/framing.ts';
import { batchesOf, planOf, record, tempFolder } from '../../codecs/avro/support.ts';
import { startRegistry } from './registry-stand-in.ts';
import { catalogOf, framed, openBus, PLAN, scanWith, V1, V2 } from './support.ts';

const NONE = Buffer.of();
const HEADER = '__value_schema_id';
const guidBytes = (guid) => Buffer.from(`01${guid.replaceAll('-', '')}`, 'hex');

async function setUp() {
  const registry = await startRegistry();
  return { registry, catalog: catalogOf(await openBus(), { url: registry.url }) };
}

describe("Confluent's header", () => {
  it('holds a GUID or an id, mixes with prefixes, and counts at its last place', async () => {
    const { registry, catalog } = await setUp();
    const [first, second] = [V1, V2].map((schema) => registry.add('other', schema));
    const [old, fresh] = registry.entries.map(({ guid }) => [HEADER, guidBytes(guid)]);
    const trace = ['traceparent', Buffer.from('00-ab')];
    const body = framed(NONE, V2, { id: 0, currency: 'EUR' });
    const records = [
      { value: body, headers: [trace, fresh, trace] },
      { value: framed(NONE, V1, { id: 2 }), headers: [fresh, old] },
      { value: body, headers: [[HEADER, confluentPrefix(second)]] },
      {
        value: framed(confluentPrefix(first), V1, { id: 4 }),
        headers: [trace, ['__key_schema_id', fresh[1]]],
      },
      { value: framed(confluentPrefix(second), V2, { id: 5, currency: 'USD' }), headers: [[HEADER, null]] },
    ];
    const outcomes = await (await scanWith(catalog))([...records, ...records]);
    expect(outcomes.join(' ')).toBe('0,EUR 2, 0,EUR 4, 5,USD 0,EUR 2, 0,EUR 4, 5,USD');
    expect(registry.requests.filter((path) => path.includes('/schemas/'))).toHaveLength(4);
  });

  it.each([true, false])(
    'makes only its own row undecodable when it is wrong (GUIDs served: %s)',
    async (hasGuids) => {
      const { registry, catalog } = await setUp();
      registry.hasGuids = hasGuids;
      const value = framed(NONE, V1, { id: 1 });
      const names = [Buffer.alloc(17, 1), Buffer.of(1, 2), NONE, confluentPrefix(registry.add('a', V1))];
      expect(
        await (await scanWith(catalog))(names.map((name) => ({ value, headers: [[HEADER, name]] }))),
      ).toEqual([
        'the registry has no schema 01010101-0101-0101-0101-010101010101',
        `the header ${HEADER} holds no schema id`,
        `the header ${HEADER} holds no schema id`,
        [1, null],
      ]);
    },
  );

  it('blames no row for a wrong URL', async () => {
    const { url } = await startRegistry();
    const scan = await scanWith(catalogOf(await openBus(), { url: `${url}x` }));
    await expect(scan([{ value: NONE, headers: [[HEADER, Buffer.alloc(17, 1)]] }])).rejects.toThrow(
      'root of its API',
    );
  });
});

it('reads top-level bytes, which Confluent writes without a length', async () => {
  const { registry, catalog } = await setUp();
  const prefix = confluentPrefix(registry.add('a', '"bytes"'));
  const scan = await scanWith(catalog, {}, planOf(['value:$key']));
  const key = Buffer.of(...prefix, 0xff, 0x01);
  expect(await scan([{ key, value: key }])).toEqual([['ff01']]);
});

describe('several schema files', () => {
  const rowOf = (schema, row) =>
    framed(singleObjectPrefix(crc64(canonicalForm(parseSchema(schema)))), schema, row);
  function folderOfVersions() {
    const folder = tempFolder();
    writeFileSync(join(folder, 'v9.avsc'), JSON.stringify(V1));
    writeFileSync(join(folder, 'v10.avsc'), JSON.stringify(V2));
    writeFileSync(join(folder, 'README'), 'not a schema');
    return folder;
  }

  it('are told apart by fingerprint, and the last gives the defaults', async () => {
    const [catalog, folder] = [catalogOf(await openBus()), folderOfVersions()];
    const list = { schemaFile: join(folder, 'v10.avsc'), olderSchemaFiles: [join(folder, 'v9.avsc')] };
    for (const source of [{ schemaFile: folder }, list]) {
      const rows = [rowOf(V1, { id: 1 }), rowOf(V2, { id: 2, currency: 'EUR' })];
      expect((await (await scanWith(catalog, source))(rows)).join(' ')).toBe('1,GBP 2,EUR');
      expect(await catalog.publish({ topic: 'payments', ...source }, V2)).toEqual(rows[1].subarray(0, 10));
    }
  });

  it('are refused where no row says which wrote it, as is an empty folder', async () => {
    const [catalog, schemaFile] = [catalogOf(await openBus()), folderOfVersions()];
    for (const framing of ['none', 'confluent']) {
      await expect(scanWith(catalog, { schemaFile, framing })).rejects.toThrow('has 2 schema files');
    }
    await expect(scanWith(catalog, { schemaFile: tempFolder() })).rejects.toThrow('has no .avsc file');
  });
});

describe('with a registry and no schema file', () => {
  const plus = (schema, ...fields) => ({ ...schema, fields: [...schema.fields, ...fields] });
  const currency = (fallback) => ({ name: 'currency', type: 'string', default: fallback });

  it('takes a default from the version that added the column, whatever is registered or deleted later', async () => {
    const { registry, catalog } = await setUp();
    const rows = [framed(confluentPrefix(registry.add('payments-value', V1)), V1, { id: 1 })];
    registry.add('payments-value', V2);
    expect(await (await scanWith(catalog))(rows)).toEqual([[1, 'GBP']]);
    registry.add('payments-value', plus(V1, currency('EUR')));
    registry.entries[1].deleted = true;
    const later = catalogOf(await openBus(), { url: registry.url });
    expect(await (await scanWith(later))(rows)).toEqual([[1, 'GBP']]);
    const scanner = await later.scanner({ topic: 'payments' }, PLAN);
    expect(await scanner.columns(batchesOf(rows))).toEqual(['id', 'currency']);
    const shapes = [];
    await scanner.scan(batchesOf(rows), 0, 1, (block) => shapes.push(block.shapes[0]));
    expect(shapes).toMatchObject([{ version: 'schema 1', aliases: new Set(['currency']) }]);
  });

  it('follows aliases and nested fields through several versions', async () => {
    const { registry, catalog } = await setUp();
    const place = record('Place', { city: 'string' });
    const renamed = { name: 'ref', type: 'long', aliases: ['id'] };
    const fieldsOf = (id, type) => plus(record('R', {}), id, { name: 'at', type: ['null', type] });
    const first = fieldsOf({ name: 'id', type: 'long' }, place);
    const id = registry.add('payments-value', first);
    registry.add('payments-value', fieldsOf(renamed, place));
    registry.add('payments-value', fieldsOf({ name: 'ref', type: 'long' }, plus(place, currency('CHF'))));
    const scan = await scanWith(catalog, {}, planOf(['value:ref', 'value:at.city', 'value:at.currency']));
    expect(await scan([Buffer.of(...confluentPrefix(id), 14, 2, 2, 0x58)])).toEqual([[7, 'X', 'CHF']]);
  });

  it('lets no default hide a column that was dropped', async () => {
    const { registry, catalog } = await setUp();
    const [, dropped] = [V2, V1, plus(V1, currency('EUR'))].map((schema) =>
      registry.add('payments-value', schema),
    );
    expect(await (await scanWith(catalog))([framed(confluentPrefix(dropped), V1, { id: 1 })])).toEqual([
      [1, null],
    ]);
  });

  it('follows a reference to a soft-deleted version', async () => {
    const { registry, catalog } = await setUp();
    registry.add('money', record('Money', { id: 'int' }), { deleted: true });
    const references = [{ name: 'Money', subject: 'money', version: 1 }];
    const id = registry.add('order', record('Order', { price: 'Money' }), { references });
    const scan = await scanWith(catalog, {}, planOf(['value:price.id']));
    expect(await scan([Buffer.of(...confluentPrefix(id), 6)])).toEqual([[3]]);
  });
});
