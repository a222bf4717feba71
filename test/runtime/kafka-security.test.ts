import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { grantedTokens } from '../../src/bus/kafka/oauth.ts';
import { parseContract } from '../../src/core/contract/contract.ts';
import { securityOf } from '../../src/runtime/kafka-security.ts';
import { readSecret } from '../../src/runtime/secrets.ts';
import { lacks, succeeds } from '../support/kafka/java.ts';
import { makeCertificates } from '../support/kafka/secured.ts';
import { tokenEndpoint } from '../support/token-endpoint.ts';

const SECRET = 'hunter2';
const ref = (name) => `\${${name}}`;
const folder = mkdtempSync(join(tmpdir(), 'sentinel-secrets-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

const contractWith = (line = '') =>
  parseContract(`tables: { t: }\nkafka:\n  brokers: a:1\n  ${line}`, 'c.yaml', (path) => join(folder, path));

function expectRefusal(line, message) {
  vi.stubEnv('SECRET', SECRET);
  let error: unknown;
  try {
    securityOf(contractWith(line));
  } catch (thrown) {
    error = thrown;
  }
  expect(error).toMatchObject({ code: 'contract', message: expect.stringMatching(message) });
  expect(inspect(error, { depth: null })).not.toContain(SECRET);
}

test('references are filled in once, and a file is read afresh without its last newline', () => {
  vi.stubEnv('A', `$& ${ref('B')}`);
  const read = () => readSecret(contractWith(), ['kafka'], `${ref('A')}|${ref('file:my secret')}`);
  expect(read).toThrow(/^c.yaml:2: kafka: cannot read .*my secret: there is no such file/);
  writeFileSync(join(folder, 'my secret'), '\n');
  expect(read).toThrow('is empty');
  writeFileSync(join(folder, 'my secret'), ' one\n\r\n');
  expect(read()).toBe(`$& ${ref('B')}| one\n`);
  vi.stubEnv('A', '');
  expect(read).toThrow('the environment variable A is not set');
});

test('a rotated password is picked up, and the last one serves while its file is empty', () => {
  const store = (text) => writeFileSync(join(folder, 'password'), text);
  store('first');
  const { sasl } = securityOf(
    contractWith(`sasl: { mechanism: plain, username: u, password: "${ref('file:password')}" }`),
  );
  const passwords = ['', 'second'].map((text) => {
    store(text);
    return sasl?.mechanism === 'PLAIN' && sasl.credentials().password;
  });
  expect(passwords).toEqual(['first', 'second']);
});

test.each([
  [`sasl: { mechanism: plain, username: u, password: ${SECRET} }`, /sasl.password: expected \$\{NAME\} or/],
  [`sasl: { mechanism: plain, username: u, password: [${SECRET}] }`, /sasl.password: expected/],
  [`sasl: { mechanism: plain, username: u, password:${SECRET} }`, /space after the colon/],
  [`sasl: { mechanism: plain, username: u, password: *${SECRET} }`, /not valid YAML/],
  [`sasl:\n    password: |${SECRET}`, /not valid YAML/],
  [`sasl: u:${SECRET}`, /sasl: expected "key: value"/],
  [`sasl: [{ password: ${SECRET} }]`, /sasl: expected "key: value"/],
  [`password: ${SECRET}`, /belongs under "sasl"/],
  ['sasl: { mechanism: gssapi }', /one of PLAIN, SCRAM-SHA-256/],
  ['sasl: { mechanism: plain, username: u }', /password: is missing/],
  [`sasl: { mechanism: plain, username: u, password: "${ref('UNSET')}" }`, /c.yaml:4: .*UNSET is not set/],
  [`sasl: { mechanism: oauthbearer, token: "${ref('SECRET')}", scope: s }`, /scope: does not apply/],
  [
    `sasl: { mechanism: oauthbearer, tokenUrl: "https://u:${SECRET}@a", clientId: c, clientSecret: "${ref('SECRET')}" }`,
    /tokenUrl: expected an https/,
  ],
  ['tls: { cert: a.pem }', /needs "key"/],
  ['tls: { ca: absent.pem }', /tls.ca: cannot read .*absent.pem/],
  [`tls: { cert: a, key: "-----BEGIN PRIVATE KEY-----${SECRET}" }`, /holds the key itself/],
  [`tls: { ca: "${ref('SECRET')}" }`, /neither PEM text nor the path/],
])('"%s" is refused, and no secret is quoted', expectRefusal);

describe.skipIf(lacks('openssl', succeeds('openssl', 'version')))('certificates', () => {
  beforeAll(() => makeCertificates(folder));

  test.each([
    ['tls: { ca: ca.key }', /ca: holds no PEM certificate/],
    ['tls: { cert: client.pem, key: client.key }', /"passphrase" is not set/],
    [`tls: { cert: client.pem, key: client.key, passphrase: "${ref('SECRET')}" }`, /does not open it/],
    ['tls: { cert: client.pem, key: stranger.key }', /is not the key of "cert"/],
    ['tls: { cert: client.pem, key: client.pem }', /holds no PEM private key/],
  ])('"%s" is refused before anything connects', expectRefusal);

  test('a key may come from the environment, and printing the settings does not show it', () => {
    vi.stubEnv('KEY', readFileSync(join(folder, 'stranger.key'), 'utf8'));
    const security = securityOf(contractWith(`tls: { cert: stranger.pem, key: "${ref('KEY')}" }`));
    expect(security.tls?.verify).toBe(true);
    expect(inspect(security, { depth: null })).not.toContain('PRIVATE');
  });
});

describe('the client-credentials grant', () => {
  const tokensFrom = async (answer) =>
    grantedTokens({
      url: new URL(`${await tokenEndpoint(answer)}?key=${SECRET}`),
      scope: 'a b',
      client: () => ({ id: 'my:id', secret: SECRET }),
    });

  test('a token is shared, renewed early, and kept through an outage until it expires', async () => {
    const requests: string[] = [];
    let status = 200;
    const token = await tokensFrom(({ authorization, form }) => {
      requests.push(`${atob(authorization.slice('Basic '.length))} ${form}`);
      return [status, { access_token: `t${requests.length}`, expires_in: '1000' }];
    });
    const clock = vi.spyOn(performance, 'now').mockReturnValue(0);
    expect([...(await Promise.all([token(), token()])), await token()]).toEqual(['t1', 't1', 't1']);
    expect(requests).toEqual([`my%3Aid:${SECRET} grant_type=client_credentials&scope=a+b`]);
    clock.mockReturnValue(600_000);
    expect(await token()).toBe('t2');
    status = 503;
    clock.mockReturnValue(1_500_000);
    expect(await token()).toBe('t2');
    clock.mockReturnValue(1_700_000);
    await expect(token()).rejects.toMatchObject({ code: 'unreachable' });
  });

  test.each([
    [401, { error: 'invalid_client', error_description: SECRET }, /401 \(invalid_client\).*clientSecret/],
    [400, { error: SECRET }, /400 and gave no token/],
    [200, { token: SECRET }, /200 and gave no token. Check tokenUrl/],
  ])('an answer of %d with %j is explained, and not quoted', async (status, body, message) => {
    const error = await (await tokensFrom(() => [status, body]))().catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'denied', message: expect.stringMatching(message) });
    expect(inspect(error)).not.toContain(SECRET);
  });
});
