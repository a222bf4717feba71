/** DataHub on loopback. It refuses what DataHub's documentation and SDK say that the server refuses. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';

export const TOKEN = 'a-personal-access-token';
export const topic = (name) => dataset(name, 'kafka');
export const dataset = (name, platform = 'hive') =>
  `urn:li:dataset:(urn:li:dataPlatform:${platform},${name},PROD)`;
export const model = (name) => `urn:li:mlModel:(urn:li:dataPlatform:mlflow,${name},PROD)`;

const SHARED = ['structuredProperties', 'globalTags'];
const ASPECTS = {
  assertion: ['assertionInfo', 'assertionRunEvent'],
  structuredProperty: ['propertyDefinition'],
  incident: ['incidentInfo'],
  document: ['documentInfo'],
  tag: ['tagProperties'],
  mlModel: [...SHARED, 'editableMlModelProperties'],
  dataset: [...SHARED, 'editableDatasetProperties'],
};

function must(condition, problem) {
  if (!condition) throw new Error(problem);
}

/** `edges` are [from, to]. Those in `removed` are filtered from their page, as the server does. */
export async function startDataHub(edges = []) {
  const hub = {
    url: '',
    settings: {},
    edges,
    removed: new Set(),
    /** What GraphQL adds to an entity, by URN. */
    details: {},
    aspects: new Map(),
    runs: new Map(),
    proposals: [],
    violations: [],
    /** A status for every request, `'hang'`, or `'forget'` to accept writes and keep none. */
    fault: undefined,
    get: (urn, aspect) => hub.aspects.get(`${urn} ${aspect}`),
    set: (urn, aspect, value) => hub.aspects.set(`${urn} ${aspect}`, value),
    all: (aspect) => [...hub.aspects].filter(([key]) => key.endsWith(` ${aspect}`)).map(([, value]) => value),
  };

  function lineage({ variables: { urn, direction, start, count } }) {
    must(['UPSTREAM', 'DOWNSTREAM'].includes(direction) && count <= 1000, 'bad LineageInput');
    const [near, far] = direction === 'DOWNSTREAM' ? [0, 1] : [1, 0];
    const all = hub.edges.filter((edge) => edge[near] === urn).map((edge) => edge[far]);
    const entity = (each) => ({ urn: each, status: null, ...hub.details[each] });
    const page = all.slice(start, start + count).filter((each) => !hub.removed.has(each));
    const relationships = page.map((each) => ({ entity: entity(each) }));
    return { data: { entity: { ...entity(urn), lineage: { total: all.length, relationships } } } };
  }

  function patched(stored, { arrayPrimaryKeys, patch }) {
    const [[field, keys]] = Object.entries(arrayPrimaryKeys);
    const keysOf = (entry) =>
      keys.map((key) => key.split('\u241f').reduce((at, part) => at?.[part], entry) ?? '');
    let entries = stored?.[field] ?? [];
    for (const { op, path, value } of patch) {
      const [, name, ...parts] = path.split('/');
      const rest = entries.filter((entry) => parts.some((part, at) => keysOf(entry)[at] !== part));
      must(name === field, `no field ${name}`);
      must(
        op === 'add' ? String(keysOf(value)) === String(parts) : rest.length < entries.length,
        `bad ${op}`,
      );
      entries = op === 'add' ? [...rest, value] : rest;
    }
    return { [field]: entries };
  }

  function checkProperties(type, { properties }) {
    for (const { propertyUrn, values } of properties) {
      const definition = hub.get(propertyUrn, 'propertyDefinition');
      must(definition?.entityTypes.includes(`urn:li:entityType:datahub.${type}`), `undefined ${propertyUrn}`);
      must(
        values.length === 1 || (definition.cardinality === 'MULTIPLE' && values.length > 0),
        'cardinality',
      );
      const member = definition.valueType.endsWith('number') ? 'double' : 'string';
      must(
        values.every((value) => member in value),
        `values must be ${member}`,
      );
    }
  }

  function ingest(proposal) {
    const { entityType, entityUrn, changeType, aspectName, aspect } = proposal;
    const isPatch = changeType === 'PATCH';
    must(
      entityUrn.startsWith(`urn:li:${entityType}:`) && ASPECTS[entityType].includes(aspectName),
      'bad aspect',
    );
    must(
      aspect.contentType === (isPatch ? 'application/json-patch+json' : 'application/json'),
      'content type',
    );
    must(
      [...aspect.value].every((character) => character <= '\xff'),
      'not bytes',
    );
    const given = JSON.parse(Buffer.from(aspect.value, 'latin1').toString());
    hub.proposals.push(proposal);
    const value = isPatch ? patched(hub.get(entityUrn, aspectName), given) : given;
    if (aspectName === 'structuredProperties') checkProperties(entityType, value);
    if (hub.fault === 'forget') return;
    if (aspectName !== 'assertionRunEvent') return hub.set(entityUrn, aspectName, value);
    must(hub.get(entityUrn, 'assertionInfo'), 'a run of no assertion');
    hub.runs.set(`${entityUrn} ${value.timestampMillis}`, value);
  }

  function answer({ url, method, headers }, body) {
    if (url === '/api/graphql') return lineage(body);
    must(headers['x-restli-protocol-version'] === '2.0.0', 'protocol version');
    if (method === 'GET') {
      const [, urn, aspect] = /^\/aspects\/([^(),:]+)\?aspect=(\w+)&version=0$/.exec(url);
      const value = hub.get(decodeURIComponent(urn), aspect);
      return value && { version: 0, aspect: { [`com.linkedin.${aspect}`]: value } };
    }
    if (url === '/aspects?action=getTimeseriesAspectValues') {
      const value = hub.runs.get(`${body.urn} ${body.startTimeMillis}`);
      return { value: { values: value ? [{ aspect: { value: JSON.stringify(value) } }] : [] } };
    }
    must(url === '/aspects?action=ingestProposalBatch' && body.async === 'false', `no ${url}`);
    must(body.proposals.length <= 200, 'too many proposals');
    body.proposals.forEach(ingest);
    return { value: 'ok' };
  }

  const server = createServer(async (request, response) => {
    const raw = await text(request);
    const { authorization } = request.headers;
    if (hub.fault === 'hang') return;
    if (typeof hub.fault === 'number') return response.writeHead(hub.fault).end(`not for ${authorization}`);
    if (authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end();
    try {
      const value = answer(request, raw && JSON.parse(raw));
      response.writeHead(value ? 200 : 404).end(JSON.stringify(value));
    } catch (error) {
      hub.violations.push(error.message);
      response.writeHead(422).end(error.message);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  vi.stubEnv('DATAHUB_TOKEN', TOKEN);
  onTestFinished(() => void server.close().closeAllConnections());
  hub.url = `http://127.0.0.1:${server.address().port}`;
  hub.settings = { url: hub.url, token: `\${DATAHUB_TOKEN}` };
  return hub;
}
