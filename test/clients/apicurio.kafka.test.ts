import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { confluentPrefix } from '../../src/runtime/schemas/framing.ts';
import { planOf, record } from '../codecs/avro/support.ts';
import { eventually, expectStatus, ORDERS, Project, rowsOf } from '../e2e/support.ts';
import { catalogOf, openBus, scanWith } from '../runtime/schemas/support.ts';
import { kafkaBrokers } from '../support/kafka/index.ts';
import { QUICK_JVM } from '../support/kafka/java.ts';
import { apicurioServer, besideTests, javaClients, run } from './install.ts';
import { expectJudged, framingOn, ordersProject, SCHEMAS } from './orders.ts';

const brokers = kafkaBrokers();
const jar = brokers && (await apicurioServer());
const jars = jar && (await javaClients());

describe.skipIf(!jars)('with a real Apicurio Registry', () => {
  const api = { own: '', confluent: '' };
  let stop: () => void;

  beforeAll(async () => {
    const address = ['-Dquarkus.http.host=127.0.0.1', '-Dquarkus.http.port=0'];
    const server = spawn('java', [...QUICK_JVM, ...address, '-jar', jar], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    stop = () => server.kill('SIGKILL');
    let output = '';
    server.stdout.on('data', (text) => {
      output += text;
    });
    const [, root] = await eventually(
      () => /Listening on: (http:[\d/.:]+)\s/.exec(output) ?? expect.fail(output),
    );
    Object.assign(api, { own: `${root}/apis/registry/v2`, confluent: `${root}/apis/ccompat/v6` });
  });
  afterAll(() => stop?.());

  test("judges what Java's producer wrote, in every codec and each of Apicurio's framings", async () => {
    const inPayload = 'apicurio.registry.headers.enabled=false';
    const byContent = 'apicurio.registry.use-id=contentId';
    const framings = {
      none: [],
      gzip: [inPayload],
      snappy: [byContent],
      lz4: [inPayload, byContent, 'apicurio.registry.as-confluent=true'],
      zstd: [],
    };
    const names = Object.keys(framings);
    const project = await ordersProject(brokers, { url: api.own }, names);
    const jobs = names.map((codec) =>
      [project.topic(codec), `compression.type=${codec}`, ...framings[codec]].join(),
    );
    const program = ['-cp', join(jars, '*'), besideTests('Orders.java')];
    await run('java', [...QUICK_JVM, ...program, String(brokers), api.own, ...SCHEMAS, ...jobs]);
    expect(await Promise.all(names.slice(0, 4).map((name) => framingOn(project, name)))).toEqual(
      [/value\.globalId/, /^ 0{16}/, /value\.contentId/, /^ 0{8}(?!00)/].map((form) =>
        expect.stringMatching(form),
      ),
    );
    await expectJudged(project, names);
  });

  test('produce registers its schema', async () => {
    const settings = {
      registry: { url: api.confluent },
      window: '2s',
      grace: '1s',
      tables: { orders: ORDERS },
    };
    const project = new Project(undefined, settings);
    await project.produce({ orders: rowsOf(0, 2) });
    const stored = await fetch(`${api.confluent}/subjects/${project.topic('orders')}-value/versions/1`);
    expect(JSON.parse((await stored.json()).schema).fields.map(({ name }) => name)).toEqual([
      'id',
      'at',
      'amount',
    ]);
    const [summary] = expectStatus(await project.runToEnd(), 0).lines('summary');
    expect(summary.tables).toMatchObject([{ rows: 100, undecodable: 0 }]);
  });

  test.each(['own', 'confluent'])(
    'follows references and knows each kind of id, given its %s API',
    async (which) => {
      const register = async (subject, schema, references = []) => {
        const response = await fetch(`${api.confluent}/subjects/${subject}/versions`, {
          method: 'POST',
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ schema: JSON.stringify(schema), references }),
        });
        return (await response.json()).id;
      };
      // The same content twice sets global ids apart from content ids.
      for (const subject of ['copy', 'money']) await register(subject, record('Money', { amount: 'int' }));
      const references = [{ name: 'Money', subject: 'money', version: 1 }];
      const contentId = await register('line', record('Line', { price: 'Money' }), references);
      const { globalId } = await (await fetch(`${api.own}/groups/default/artifacts/line/meta`)).json();
      expect(globalId).not.toBe(contentId);

      const long = (id) => Buffer.from(id.toString(16).padStart(16, '0'), 'hex');
      const wide = (id) => ({ value: Buffer.of(0, ...long(id), 6) });
      const narrow = (id) => ({ value: Buffer.of(...confluentPrefix(id), 6) });
      const header = (kind, id) => ({
        value: Buffer.of(6),
        headers: [[`apicurio.value.${kind}Id`, long(id)]],
      });
      const scan = async (records, apicurioIds?, framing?) => {
        const catalog = catalogOf(await openBus(), { url: api[which], apicurioIds });
        return (await (await scanWith(catalog, { framing }, planOf(['value:price.amount'])))(records)).flat();
      };
      const rows = (global, content) => [
        wide(global),
        narrow(content),
        header('global', global),
        header('content', content),
      ];
      expect(await scan(rows(globalId, contentId))).toEqual([3, 3, 3, 3]);
      expect(await scan(rows(9999, 9999))).toEqual(
        Array(4).fill(expect.stringMatching(/has no schema .*9999/)),
      );
      expect(await scan([narrow(globalId)], 'global')).toEqual([3]);
      expect(await scan([wide(contentId)], 'content', 'apicurio')).toEqual([3]);
    },
  );
});
