import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { renderLeakage, renderLineage } from '../../src/cli/render/lineage.ts';
import { renderStatus } from '../../src/cli/render/operations.ts';
import { PLAIN } from '../../src/cli/render/text.ts';
import { digest, leakage, lineage, status } from '../../src/index.ts';
import { digestSections } from '../../src/sinks/digest-text.ts';
import { dataset, model, startDataHub, TOKEN, topic } from './datahub-stand-in.ts';
import { certificate, contractWith, judged, record } from './support.ts';

const ORDERS = { namespace: 'kafka://broker:9092', name: 'shop.orders' };
const table = (name, namespace = 'postgres://db') => ({ namespace, name });
const event = (job, hour, inputs, outputs, more = {}) => ({
  eventType: 'COMPLETE',
  eventTime: `2024-03-04T0${hour}:00:00Z`,
  run: { runId: `${job}-${hour}` },
  job: { namespace: 'airflow', name: job },
  inputs,
  outputs,
  ...more,
});
const openlineage = { events: 'events.jsonl' };
const below = async (contract, name = 'orders') =>
  (await lineage({ contract, name })).downstream.map((node) => `${node.distance} ${node.kind} ${node.name}`);

describe('from OpenLineage', () => {
  const EVENTS = [
    event('load', 1, [ORDERS], [table('old')]),
    event('load', 2, [ORDERS, table('sales')], [], { eventType: 'START' }),
    event('load', 2, [], [table('sales')]),
    event('load', 3, [ORDERS], [], { eventType: 'FAIL' }),
  ];

  it.each([[EVENTS], [EVENTS.toReversed()]])(
    "takes each job's last whole run, and joins the contract's nodes",
    async (events) => {
      const contract = contractWith({ openlineage, reports: { Revenue: { reads: 'sales' } } }, events);
      expect(await below(contract)).toEqual(['1 job load', '2 table sales', '3 report Revenue']);
    },
  );

  it('keeps apart what only shares a name, and leaves out what was dropped', async () => {
    const dropped = { ...table('tmp'), facets: { lifecycleStateChange: { lifecycleStateChange: 'DROP' } } };
    const contract = contractWith({ openlineage }, [
      event('sales', 1, [ORDERS], [table('sales'), table('orders'), table('tmp')]),
      { eventTime: '2024-03-04T02:00:00Z', dataset: dropped },
    ]);
    expect(await below(contract)).toEqual([
      '1 job airflow/sales',
      '2 table postgres://db/orders',
      '2 table sales',
    ]);
  });

  it('reads an array over many lines', async () => {
    const contract = contractWith({ openlineage: { events: '*.json' } });
    writeFileSync(join(dirname(contract), 'all.json'), JSON.stringify(EVENTS, null, 2));
    expect(await below(contract)).toEqual(['1 job load', '2 table sales']);
  });

  it.each([
    [
      {},
      [...EVENTS, event('back', 4, [table('sales')], [ORDERS])],
      /closes a cycle: .*back -> orders.*\. Remove/,
    ],
    [
      { reports: { R: { reads: 'sale' } } },
      EVENTS,
      /lineage.reports.R.reads.*no job, .* "sale". Did you mean "sales"/,
    ],
    [{}, [EVENTS[0], { job: 7 }], /events.jsonl:2 is not an OpenLineage event \(eventTime/],
    [{ openlineage: { events: 'none' } }, [], /No file of events is at .*none/],
  ])('says what is wrong (%#)', async (more, events, message) => {
    await expect(lineage({ contract: contractWith({ openlineage, ...more }, events) })).rejects.toThrow(
      message,
    );
  });
});

describe('from DataHub', () => {
  it('reads every page, leaves out what was removed, and finds the other feeds of a model', async () => {
    const copies = Array.from({ length: 205 }, (_, at) => dataset(`copy${at}`));
    const [feature, board] = ['urn:li:mlFeature:(users,spend)', 'urn:li:dashboard:(looker,7)'];
    const hub = await startDataHub([
      ...[...copies, feature].map((urn) => [topic('shop.orders'), urn]),
      [copies[0], dataset('hidden')],
      [copies[204], board],
      [feature, model('churn')],
      [dataset('crm'), model('churn')],
    ]);
    hub.removed = new Set(copies.slice(0, 203));
    hub.details = {
      [board]: { dashboard: { name: 'Revenue' } },
      [copies[203]]: { status: { removed: true } },
    };
    const contract = contractWith({ datahub: hub.settings });
    expect(await below(contract)).toEqual([
      '1 table copy204',
      '1 table spend',
      '2 report Revenue',
      '2 model churn',
    ]);
    expect(await below(contract, 'crm')).toEqual(['1 model churn']);
    await expect(below(contract, 'chrun')).rejects.toThrow('Did you mean "churn"?');
  });

  it('merges with OpenLineage, and is stood in for by its last answer', async () => {
    const hub = await startDataHub([
      [topic('shop.orders'), dataset('sales')],
      [dataset('sales'), model('churn')],
    ]);
    const contract = contractWith({ datahub: hub.settings, openlineage }, [
      event('sum', 1, [table('sales')], []),
    ]);
    hub.fault = 503;
    await expect(below(contract)).rejects.toThrow('DataHub answered 503 (not for Bearer ***)');
    for (hub.fault of [undefined, 503])
      expect(await below(contract)).toEqual(['1 table sales', '2 model churn', '2 job sum']);
    await expect(leakage({ contract, cutoff: '2024-03-04' })).rejects.toThrow('503');
    hub.fault = 401;
    await expect(below(contract)).rejects.toThrow('Check lineage.datahub.token');
  });
});

describe('blast radius', () => {
  it('is in alerts, status and the digest, and changes no verdict', async () => {
    const hub = await startDataHub([[topic('orders'), dataset('sales')]]);
    const settings = { datahub: hub.settings, reports: { Revenue: { reads: 'sales', owner: 'cfo' } } };
    const { contract, of } = await judged(settings);
    const downstream = [
      { name: 'sales', kind: 'table', distance: 1 },
      { name: 'Revenue', kind: 'report', distance: 2, owner: 'cfo' },
    ];
    expect(of('alert')[0]).toMatchObject({ downstream, downstreamTotal: 2 });

    hub.fault = 'hang';
    const estate = await status({ contract });
    const lastTrusted = { start: '2024-03-04T08:00:00.000Z', end: '2024-03-04T09:00:00.000Z' };
    expect(estate.tables[0].incidents).toMatchObject([{ downstream }]);
    expect(estate.flagged).toEqual([
      { name: 'Revenue', kind: 'report', owner: 'cfo', quarantined: [{ table: 'orders', lastTrusted }] },
    ]);
    const flag = 'Revenue (report, cfo) reads orders, last trusted 2024-03-04 08:00';
    expect(renderStatus(estate, { ...PLAIN, width: 200 })).toContain(flag);
    expect(digestSections(await digest({ contract }))[1].lines[0]).toContain(flag);

    hub.fault = 503;
    const logs = [];
    const log = { debug() {}, info() {}, error() {}, warn: (text) => logs.push(text), child: () => log };
    const blind = await judged(settings, { log });
    expect(blind.of('verdict')).toEqual(of('verdict'));
    expect(blind.of('alert')).toHaveLength(of('alert').length);
    expect(String(logs)).toContain('The lineage may be incomplete. DataHub answered 503');
    expect(String(logs)).not.toContain(TOKEN);
  });
});

describe('leakage', () => {
  const cutoff = '2024-03-04T03:00:00Z';
  const contract = contractWith(
    {
      openlineage,
      tables: {
        crm: { changedAt: '2024-03-04T08:30' },
        spend: { reads: 'sales' },
        age: { reads: ['crm', 'orders'], changedAt: '2024-03-05' },
        labels: { changedAt: '2024-03-05' },
      },
      jobs: { train: { reads: ['spend', 'age'], writes: 'churn' } },
      models: { churn: { reads: 'labels' } },
      leakage: { allow: 'lab*' },
    },
    [event('a', 4, [], [table('refunds')]), event('b', 2, [table('refunds')], [table('sales')])],
    { timezone: 'Asia/Kolkata' },
  );

  it('finds a late source at any depth, and not one at the cutoff or of unknown time', async () => {
    const result = await leakage({ contract, cutoff });
    expect(result.features).toMatchObject([
      { feature: 'age', leaks: false, late: [], unknown: ['orders'] },
      { feature: 'labels', leaks: false, late: [{ name: 'labels', allowed: true }] },
      { feature: 'spend', leaks: true, late: [{ name: 'refunds', distance: 3 }] },
    ]);
    expect(renderLeakage(result, PLAIN)).toContain('refunds changed 2024-03-04T04:00:00Z');
  });

  it('takes an allow-list and times', async () => {
    const changed = { orders: '2024-03-04T03:00:01Z' };
    expect((await leakage({ contract, cutoff, allow: ['refunds'], changed })).leaking).toEqual(['age']);
    expect((await leakage({ contract, cutoff, names: ['spend'], allow: ['spend'] })).leaking).toEqual([]);
    await expect(leakage({ contract, cutoff, allow: ['refund'] })).rejects.toThrow('Did you mean "refunds"?');
    await expect(leakage({ contract, cutoff: 'noon' })).rejects.toThrow('--cutoff takes a time');
  });
});

it("shows a model's last certificate", async () => {
  const contract = contractWith({ models: { churn: { reads: 'orders' } } });
  await record(contract, 'churn', certificate(1, ['a']));
  await record(contract, 'churn', certificate(2, ['a', 'b']));
  const text = renderLineage(await lineage({ contract }), { ...PLAIN, width: 200 });
  expect(text).toContain(
    'churn, certified 2024-03-04 12:00 UTC: interaction order 2, minimal failure set a, b',
  );
});
