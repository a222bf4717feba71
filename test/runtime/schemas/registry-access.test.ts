import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { afterEach, expect, it, vi } from 'vitest';
import { buildContract } from '../../../src/core/contract/contract.ts';
import { Registry } from '../../../src/runtime/schemas/registry.ts';
import { registryAccessOf } from '../../../src/runtime/schemas/registry-access.ts';
import { tempFolder } from '../../codecs/avro/support.ts';
import { lacks, succeeds } from '../../support/kafka/java.ts';
import { startRegistry } from './registry-stand-in.ts';
import { V1 } from './support.ts';

const SECRET = 'se/cr+et@9#x';
const VARIABLE = `\${REGISTRY_SECRET}`;
const basic = (password) => `Basic ${btoa(`app:${password}`)}`;

afterEach(() => vi.unstubAllEnvs());

function clientOf(registry, folder = '') {
  const contract = buildContract({ registry, tables: { t: {} } }, (path) => join(folder, path));
  return new Registry(registryAccessOf(contract));
}

const failureOf = async (registry, folder?) => {
  try {
    await clientOf(registry, folder).register('s', V1);
  } catch (error) {
    return error;
  }
  expect.fail('the request succeeded');
};

it.each([
  ['a user and password', (url) => ({ url, username: 'app', password: VARIABLE }), basic],
  ['a token', (url) => ({ url, token: VARIABLE }), (token) => `Bearer ${token}`],
  ['a URL', (url) => url.replace('//', `//app:${encodeURIComponent(SECRET)}@`), basic],
])('signs in with %s, and shows none of it when refused', async (_, settingsOf, headerOf) => {
  vi.stubEnv('REGISTRY_SECRET', SECRET);
  const server = await startRegistry();
  const settings = settingsOf(server.url);
  server.authorization = headerOf(SECRET);
  expect(await clientOf(settings).register('s', V1)).toBe(1);

  server.authorization = headerOf('other');
  const refused = await failureOf(settings);
  expect(refused).toMatchObject({
    code: 'denied',
    message: expect.stringMatching(/401 \(Refused \w+ \*\*\*/),
  });
  server.stop();
  const down = await failureOf(settings);
  expect(down).toMatchObject({ code: 'unreachable', message: expect.stringContaining(server.url) });
  for (const form of [SECRET, encodeURIComponent(SECRET), btoa(`app:${SECRET}`)]) {
    expect(inspect([refused, down], { depth: 9, showHidden: true })).not.toContain(form);
  }
});

it.each([
  [{ url: `http://app:12${SECRET}@HOST` }, 'percent-encode'],
  [{ url: 'http://app:12/secret9@HOST' }, 'percent-encode'],
  [{ url: 'http://HOST', username: 'app', password: 'secret9' }, 'registry.password: expected'],
  [{ url: ['http://app:secret9@HOST'] }, 'registry.url'],
  [{ url: 'http://HOST', username: 'app' }, 'needs "password"'],
  [{ url: 'http://HOST', token: `\${NOT_SET_ANYWHERE}` }, 'NOT_SET_ANYWHERE is not set'],
  [{ url: 'http://HOST', apicurioIds: 'global' }, '/apis/registry/vN'],
])('refuses the settings %j without quoting a secret', async (settings, advice) => {
  const { host } = new URL((await startRegistry()).url);
  const error = await failureOf(JSON.parse(JSON.stringify(settings).replace('HOST', host)));
  expect(error).toMatchObject({ code: 'contract', message: expect.stringContaining(advice) });
  expect(inspect(error)).not.toMatch(/secret9|se\/cr/);
});

it('takes a rotated token from its file, and bridges the moment when the file is gone', async () => {
  const [server, folder] = [await startRegistry(), tempFolder()];
  const client = clientOf({ url: server.url, token: `\${file:token}` }, folder);
  for (const token of ['first', 'second']) {
    server.authorization = `Bearer ${token}`;
    writeFileSync(join(folder, 'token'), `${token}\n`);
    expect(await client.register('s', V1)).toBe(1);
  }
  rmSync(join(folder, 'token'));
  expect(await client.register('s', V1)).toBe(1);
});

it('gives up on a registry that does not answer', async () => {
  const server = await startRegistry();
  server.failWith = 'silence';
  expect(await failureOf({ url: server.url, timeout: '1s' })).toMatchObject({
    code: 'unreachable',
    message: expect.stringContaining('no answer in 1s'),
  });
});

it.skipIf(lacks('OpenSSL', succeeds('openssl', 'version')))(
  'checks the server, and shows its own certificate',
  async () => {
    const folder = tempFolder();
    for (const name of ['server', 'client']) {
      const key = `-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key`;
      const args = `req -x509 ${key} -out ${name}.pem -subj /CN=${name} -addext subjectAltName=IP:127.0.0.1`;
      execFileSync('openssl', args.split(' '), { cwd: folder, stdio: 'ignore' });
    }
    const [cert, key, ca] = ['server.pem', 'server.key', 'client.pem'].map((name) =>
      readFileSync(join(folder, name)),
    );
    const { url } = await startRegistry({ tls: { cert, key, ca, requestCert: true } });
    const own = { cert: 'client.pem', key: 'client.key' };
    expect(await clientOf({ url, tls: { ca: 'server.pem', ...own } }, folder).register('s', V1)).toBe(1);
    expect((await failureOf({ url, tls: own }, folder)).message).toContain('registry.tls.ca');
    expect((await failureOf({ url, tls: { ca: 'server.pem' } }, folder)).message).toContain(
      'client certificate',
    );
  },
);
