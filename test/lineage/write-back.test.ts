import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { publishLineage } from '../../src/index.ts';
import { startWebhook } from '../sinks/stand-ins.ts';
import { SOON } from '../sinks/support.ts';
import { hasSharedData, sharedData } from '../support/shared-data.ts';
import { model, startDataHub, topic } from './datahub-stand-in.ts';
import { certificate, contractWith, explanation, judged, record } from './support.ts';

const [CHURN, PRICE] = [model('churn'), model('price')];

async function withModels(more = {}) {
  const hub = await startDataHub([CHURN, PRICE].map((urn) => [topic('shop.orders'), urn]));
  for (const urn of [CHURN, PRICE]) hub.set(urn, 'mlModelKey', {});
  const properties = (urn) =>
    Object.fromEntries(
      hub
        .get(urn, 'structuredProperties')
        .properties.map(({ propertyUrn, values }) => [
          propertyUrn.split(/[.:]/).at(-1),
          values.flatMap(Object.values),
        ]),
    );
  return { hub, properties, contract: contractWith({ datahub: { ...hub.settings, ...more } }) };
}

describe('a result on its model', () => {
  it("updates and never adds, and leaves other people's work", async () => {
    const { hub, contract, properties } = await withModels();
    const tier = 'urn:li:structuredProperty:tier';
    hub.set(tier, 'propertyDefinition', {
      valueType: 'number',
      entityTypes: ['urn:li:entityType:datahub.mlModel'],
    });
    hub.set(CHURN, 'structuredProperties', { properties: [{ propertyUrn: tier, values: [{ double: 1 }] }] });
    hub.set(CHURN, 'globalTags', { tags: [{ tag: 'urn:li:tag:pii' }] });
    hub.set(CHURN, 'editableMlModelProperties', { description: 'Predicts churn.\n\n> Ask the team.' });

    await record(contract, 'churn', certificate(2, ['a', 'b']));
    const { datahub } = await record(contract, 'churn', explanation(['[a](x)']));
    const once = structuredClone(hub.aspects);
    await record(contract, 'churn', explanation(['[a](x)']));
    expect(hub.aspects).toEqual(once);
    const [, incident] = datahub;
    hub.get(incident, 'incidentInfo').priority = 0;
    await record(contract, 'churn', explanation(['[a](x)'], { retrainRecommended: true }));
    await record(contract, 'price', explanation(['[a](x)']));

    expect(properties(CHURN)).toEqual({
      tier: [1],
      interactionOrder: [2],
      minimalFailureSet: ['a', 'b'],
      culpritChangeType: ['scale shift'],
      retrainRecommended: ['true'],
    });
    expect(hub.all('incidentInfo')).toMatchObject([
      { entities: [CHURN], priority: 0, status: { state: 'ACTIVE' } },
      { entities: [PRICE] },
    ]);
    expect(hub.all('documentInfo')).toMatchObject([
      { contents: { text: '# Größe ↓' }, relatedAssets: [{ asset: CHURN }, { asset: PRICE }] },
    ]);
    expect(hub.get(CHURN, 'globalTags').tags).toEqual([
      { tag: 'urn:li:tag:pii' },
      { tag: 'urn:li:tag:sentinel-at-risk' },
    ]);
    expect(hub.get(CHURN, 'editableMlModelProperties').description).toMatch(
      /^> \*\*At risk[^\n]*\\\[a\\\]\(x\)[^\n]*Retraining is recommended.\n\nPredicts churn.\n\n> Ask the team.$/,
    );

    for (const _ of [1, 2]) await record(contract, 'churn', explanation([]));
    await record(contract, 'churn', certificate(0, []));
    expect(properties(CHURN)).toEqual({ tier: [1], interactionOrder: [0], retrainRecommended: ['false'] });
    expect(hub.get(incident, 'incidentInfo').status.state).toBe('RESOLVED');
    expect(hub.get(CHURN, 'globalTags').tags).toEqual([{ tag: 'urn:li:tag:pii' }]);
    expect(hub.get(CHURN, 'editableMlModelProperties').description).toBe(
      'Predicts churn.\n\n> Ask the team.',
    );
    expect(hub.violations).toEqual([]);
  });

  it('does not hide an ingested description', async () => {
    const { hub, contract } = await withModels();
    hub.set(CHURN, 'mlModelProperties', { description: 'From MLflow.' });
    await record(contract, 'churn', explanation(['a']));
    expect(hub.get(CHURN, 'editableMlModelProperties').description).toMatch(/At risk.*\n\nFrom MLflow.$/);
    await record(contract, 'churn', explanation([]));
    expect(hub.get(CHURN, 'editableMlModelProperties')).toEqual({});
  });

  it('leaves no old copy of an ingested description, and keeps an edit of the copy', async () => {
    const { hub, contract } = await withModels();
    const edited = () => hub.get(CHURN, 'editableMlModelProperties');
    const step = (description, culprits) => {
      hub.set(CHURN, 'mlModelProperties', { description });
      return record(contract, 'churn', explanation(culprits));
    };
    await step('First.', ['a']);
    await step('Second.', ['a']);
    expect(edited().description).toMatch(/At risk.*\n\nSecond.$/);
    await step('Third.', []);
    expect(edited()).toEqual({});
    await step('Third.', ['a']);
    edited().description += ' Mine.';
    await step('Fourth.', []);
    expect(edited()).toEqual({ description: 'Third. Mine.' });
  });

  it('fails if the asset is not there, or a write cannot be read back', async () => {
    const { hub, contract } = await withModels({ timeout: '1s' });
    await expect(record(contract, 'orders', certificate(1, ['a']))).rejects.toThrow('DataHub has no model');
    expect(hub.proposals).toEqual([]);
    hub.fault = 'forget';
    await expect(record(contract, 'churn', certificate(1, ['a']))).rejects.toThrow('does not give it back');
  });
});

describe('check results', () => {
  it('become one assertion for each check, with one run for each window', async () => {
    const [hub, hook] = [await startDataHub(), await startWebhook()];
    const { contract, of } = await judged({ datahub: hub.settings, openlineage: { url: hook.url } });
    const publish = async (more) =>
      (await publishLineage({ contract, untilEnd: true, ...more })).catalogs.map(
        ({ verdicts, problem }) => problem ?? verdicts,
      );
    hub.fault = 503;
    expect(await publish()).toEqual([expect.stringContaining('503'), 12]);
    hub.fault = undefined;
    expect(await publish()).toEqual([12, 0]);
    const file = join(dirname(contract), 'out.jsonl');
    writeFileSync(file, [...of('verdict'), ...of('alert')].map((event) => JSON.stringify(event)).join('\n'));
    expect(await publish({ file })).toEqual([12, 12]);

    const { checks } = of('verdict')[0];
    expect(hub.all('assertionInfo')).toHaveLength(checks.length);
    expect(hub.runs.size).toBe(12 * checks.length);
    const [key] = [...hub.aspects].find(([, { description }]) => description.endsWith('nulls(note)'));
    const runs = [...hub.runs.values()].filter(({ assertionUrn }) => key.startsWith(assertionUrn));
    expect(runs.map(({ result }) => result.severity ?? '-').join(' ')).toBe(
      '- - - - - LOW - - - HIGH HIGH HIGH',
    );
    expect(runs[0]).toMatchObject({
      asserteeUrn: topic('orders'),
      timestampMillis: Date.parse('2024-03-04T01:00Z'),
    });
    expect(hook.accepted.slice(12)).toEqual(hook.accepted.slice(0, 12));
    expect(hub.violations).toEqual([]);
  });

  it('wait out a catalogue that is down', async () => {
    const hook = await startWebhook();
    const { contract } = await judged({ openlineage: { url: hook.url } });
    hook.faults.push(503);
    const stopping = new AbortController();
    onTestFinished(() => stopping.abort());
    const job = publishLineage({ contract, signal: stopping.signal });
    await vi.waitFor(() => expect(hook.accepted).toHaveLength(12), SOON);
    stopping.abort();
    expect(await job).toMatchObject({ ok: true });
  });

  it.skipIf(!hasSharedData)("are valid by OpenLineage's schemas", async () => {
    const { contract } = await judged({ openlineage: { file: 'out.jsonl' } });
    await publishLineage({ contract, untilEnd: true });
    const lines = readFileSync(join(dirname(contract), 'out.jsonl'), 'utf8')
      .trim()
      .split('\n');
    const formats = {
      uri: (text) => URL.canParse(text),
      uuid: /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/,
      'date-time': /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z$/,
    };
    const schemas = [
      'OpenLineage',
      'DataQualityAssertionsDatasetFacet',
      'DataQualityMetricsInputDatasetFacet',
    ].map((name) => JSON.parse(readFileSync(sharedData(`openlineage/${name}.json`), 'utf8')));
    const ajv = new Ajv({ strict: false, formats, schemas });
    const events = lines.map((line) => JSON.parse(line));
    for (const event of events) {
      for (const part of [event, ...Object.values(event.inputs[0].inputFacets)])
        expect(ajv.validate(part.schemaURL ?? part._schemaURL, part), ajv.errorsText()).toBe(true);
    }
    expect(new Set(events.map(({ run }) => run.runId)).size).toBe(12);
    expect(events[11].inputs[0].inputFacets.dataQualityAssertions.assertions).toContainEqual(
      expect.objectContaining({
        assertion: 'nulls',
        column: 'note',
        success: false,
        severity: 'error',
        actual: '1',
      }),
    );
  });
});
