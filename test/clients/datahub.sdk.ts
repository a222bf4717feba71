/** `npm run test:datahub`. It is apart from `npm test` because the SDK takes half a minute to install. */
import { expect, it } from 'vitest';
import { publishLineage } from '../../src/index.ts';
import { save } from '../codecs/files/support.ts';
import { model, startDataHub, topic } from '../lineage/datahub-stand-in.ts';
import { certificate, explanation, judged, record } from '../lineage/support.ts';
import { besideTests, pythonPackages, run } from './install.ts';

const PYTHONPATH = await pythonPackages("DataHub's SDK", 'requirements-datahub.txt');
const validate = (proposals) =>
  run('python3', [besideTests('datahub_payloads.py'), save(JSON.stringify(proposals), 'proposals.json')], {
    env: { ...process.env, PYTHONPATH, DATAHUB_TELEMETRY_ENABLED: 'false' },
  });

it("sends only what DataHub's own classes accept", async () => {
  const hub = await startDataHub([[topic('orders'), model('churn')]]);
  hub.set(model('churn'), 'mlModelKey', {});
  hub.set(topic('orders'), 'datasetKey', {});
  const { contract } = await judged({ datahub: hub.settings });
  await publishLineage({ contract, untilEnd: true });
  for (const name of ['churn', 'orders'])
    for (const result of [certificate(2, ['a', 'b']), explanation(['a']), explanation([])])
      await record(contract, name, result);

  expect(Object.keys(JSON.parse((await validate(hub.proposals)).stdout)).sort()).toEqual([
    'assertionInfo',
    'assertionRunEvent',
    'documentInfo',
    'editableDatasetProperties',
    'editableMlModelProperties',
    'globalTags',
    'incidentInfo',
    'propertyDefinition',
    'structuredProperties',
    'tagProperties',
  ]);
  const incident = hub.proposals.find(({ aspectName }) => aspectName === 'incidentInfo');
  for (const [right, wrong] of [
    ['"ACTIVE"', '"OPEN"'],
    ['"title"', '"heading"'],
  ]) {
    const aspect = { ...incident.aspect, value: incident.aspect.value.replace(right, wrong) };
    await expect(validate([{ ...incident, aspect }])).rejects.toThrow(wrong.slice(1, -1));
  }
});
