import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as jobs from '../../src/index.ts';
import { assertAudited } from '../support/audit-oracle.ts';

/** One letter an hour: healthy, or with every key the same. */
function csvOf(script, fromHour = 0) {
  const rows = [...script].flatMap((letter, at) =>
    [0, 1, 2].map((row) => {
      const hour = fromHour + at;
      return `${letter === '.' ? hour * 10 + row : -hour - 1},${new Date(Date.UTC(2024, 2, 4, hour, row)).toISOString()}`;
    }),
  );
  return ['id,at', ...rows, ''].join('\n');
}

async function projectOf(audit = {}, settings = {}) {
  const home = fs.mkdtempSync(join(tmpdir(), 'sentinel-audit-'));
  onTestFinished(() => fs.rmSync(home, { recursive: true }));
  const contract = join(home, 'sentinel.yaml');
  const orders = {
    time: 'at',
    key: 'id',
    window: '1h',
    volume: false,
    freshness: false,
    clearAfter: 1,
    ...settings,
  };
  fs.writeFileSync(contract, JSON.stringify({ audit: { sealEvery: '3h', ...audit }, tables: { orders } }));
  const keys = await jobs.createAuditKeys({ contract });
  const verdicts = [];
  const onEvent = (event) => event.type === 'verdict' && verdicts.push(event);
  const filesOf = (script, fromHour = 0) => {
    fs.writeFileSync(join(home, `${fromHour}.csv`), csvOf(script, fromHour));
    return { orders: join(home, `${fromHour}.csv`) };
  };
  const path = (log, dir = 'sentinel-audit') => join(home, dir, `orders.${log}.jsonl`);
  const read = (log, dir) => fs.readFileSync(path(log, dir), 'utf8').trimEnd().split('\n');
  return {
    home,
    contract,
    keys,
    verdicts,
    filesOf,
    path,
    read,
    seal: (script, fromHour) =>
      jobs.check({ contract, files: filesOf(script, fromHour), seal: true, onEvent }),
    async run(script, fromHour) {
      await jobs.produce({ contract, files: filesOf(script, fromHour) });
      await jobs.run({ contract, untilEnd: true, onEvent });
    },
    edit: (log, change) => fs.writeFileSync(path(log), `${change(read(log)).join('\n')}\n`),
    logs: (dir) => ({
      entries: read('audit', dir),
      manifests: read('releases', dir),
      publicKey: fs.readFileSync(keys.publicKey, 'utf8'),
    }),
  };
}

const sha256 = (data) => createHash('sha256').update(data).digest('hex');
const lie = (line) => line.replace('"CRITICAL"', '"OK"');

/** Makes the hashes of `count` entries agree with their contents again, from the third on. */
function rehashed(lines, count) {
  const entries = lines.map((line) => JSON.parse(line));
  for (let at = 2; at < Math.min(2 + count, entries.length); at++) {
    const { hash, ...body } = { ...entries[at], hash_prev: entries[at - 1].hash };
    entries[at] = { ...body, hash: sha256(JSON.stringify(body)) };
  }
  return entries.map((entry) => JSON.stringify(entry));
}

describe('on files', () => {
  test("runs add to one chain, and each run of passed windows is signed with the file's hash", async () => {
    const project = await projectOf();
    await project.seal('..C..');
    await project.seal('..', 5);
    assertAudited('orders', project.logs(), project.verdicts);
    const releases = await jobs.listReleases(project);
    expect(releases.map(({ windows, files }) => [windows, files[0].sha256])).toEqual([
      [2, sha256(csvOf('..C..'))],
      [2, sha256(csvOf('..C..'))],
      [2, sha256(csvOf('..', 5))],
    ]);
    expect(await jobs.verifyAudit(project)).toMatchObject({ intact: true, chains: [{ releases: 3 }] });
    expect(await jobs.trusted(project)).toMatchObject([{ status: 'OK', trusted: { release: 3 } }]);
  });

  test.each([
    ['an edited entry', 'audit', (lines) => lines.map(lie), 'edited', 'entry 3 does not match'],
    ['an entry that is no JSON', 'audit', (lines) => lines.with(2, 'null'), 'edited', 'entry 3'],
    ['an edit with a new hash', 'audit', (lines) => rehashed(lines.map(lie), 1), 'edited', 'entry 3 is not'],
    ['a rewritten chain', 'audit', (lines) => rehashed(lines.map(lie), 99), 'edited', 'release 1 vouches'],
    ['a dropped entry', 'audit', (lines) => lines.toSpliced(2, 1), 'dropped', 'entry 3 is missing'],
    ['a dropped start', 'audit', (lines) => lines.slice(2), 'dropped', 'entries 1 to 2'],
    ['a swap', 'audit', ([a, b, c, ...rest]) => [a, c, b, ...rest], 'reordered', 'entry 2 comes after'],
    ['a repeat', 'audit', (lines) => lines.toSpliced(2, 0, lines[1]), 'reordered', 'entry 2 comes after'],
    ['a cut tail', 'audit', (lines) => lines.slice(0, -2), 'cut', 'release 2 names'],
    ['a cut past the last manifest', 'audit', (lines) => lines.slice(0, -1), 'cut', 'stored state'],
    ['an emptied log', 'audit', () => [], 'cut', 'ends at entry 0'],
    ['a dropped manifest', 'releases', (lines) => lines.slice(0, 1), 'manifest', 'release 2 is missing'],
    [
      'an edited manifest',
      'releases',
      (lines) => lines.map((line) => line.replace('"rows":6', '"rows":7')),
      'manifest',
      'its SHA-256',
    ],
    [
      'a wrong signature',
      'releases',
      ([a, b]) => [a, b.slice(0, -90) + a.slice(-90)],
      'manifest',
      'signature',
    ],
  ])('verify finds %s', async (_, log, change, kind, words) => {
    const project = await projectOf();
    await project.seal('..C..');
    project.edit(log, change);
    const { intact, chains } = await jobs.verifyAudit(project);
    expect(intact).toBe(false);
    expect(chains[0].faults[0].message).toContain(words);
    expect([...new Set(chains[0].faults.map((fault) => fault.kind))]).toEqual([kind]);
  });

  test('a signature counts only if its public key is in the folder, and verifying needs no secret', async () => {
    const project = await projectOf();
    await project.seal('..');
    expect(fs.statSync(project.keys.signingKey).mode & 0o077).toBe(0);
    await expect(jobs.createAuditKeys(project)).rejects.toThrow('exists already');
    fs.rmSync(project.keys.signingKey);
    expect((await jobs.verifyAudit(project)).intact).toBe(true);
    await expect(project.seal('..', 2)).rejects.toThrow('audit keygen');
    fs.rmSync(project.keys.publicKey);
    await expect(jobs.verifyAudit(project)).rejects.toThrow('no key to verify');
    await jobs.createAuditKeys(project);
    expect((await jobs.verifyAudit(project)).chains[0].faults[0].message).toContain('not among the trusted');
  });

  test('the key may come from the environment, and a bad one is not quoted', async () => {
    const project = await projectOf({ key: `\${SIGNING_KEY}` });
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv('SIGNING_KEY', 'hunter2');
    await expect(project.seal('.')).rejects.toThrow(/^(?!.*hunter2).*not an unencrypted Ed25519/);
    vi.stubEnv('SIGNING_KEY', fs.readFileSync(project.keys.signingKey, 'utf8'));
    await project.seal('.');
    expect(await jobs.listReleases(project)).toHaveLength(1);
  });

  test('what an interrupted run left is set aside, and a plain check records nothing', async () => {
    const project = await projectOf();
    const { contract } = project;
    await jobs.check({ contract, files: project.filesOf('.') });
    await expect(jobs.verifyAudit(project)).rejects.toThrow('no audit log');
    await project.seal('.');
    fs.appendFileSync(project.path('audit'), '{"type":"aud');
    await jobs.check({ contract, files: project.filesOf('.', 1), audit: true });
    expect(await jobs.verifyAudit(project)).toMatchObject({
      intact: true,
      chains: [{ entries: 3, releases: 1 }],
    });
    expect(fs.readdirSync(join(project.home, 'sentinel-audit')).join()).toContain('.unfinished');
  });
});

test('on topics, releases follow event time, and every act of a person is chained', async () => {
  const project = await projectOf();
  const asked = { contract: project.contract, table: 'orders', who: 'ops', why: 'checked' };
  const pointer = async () => {
    const [{ trusted, frozen }] = await jobs.trusted(asked);
    return [trusted.release, trusted.end.slice(11, 13), frozen];
  };
  await project.run('....C');
  expect(await pointer()).toEqual([2, '04', false]);
  await jobs.release(asked);
  await project.run('..', 5);
  expect(await pointer()).toEqual([null, '07', false]);
  expect(await jobs.seal(asked)).toMatchObject({ state: 'done', standing: { trusted: { release: 4 } } });
  expect((await jobs.seal(asked)).state).toBe('nothing to do');

  await expect(jobs.rollback({ ...asked, to: 9 })).rejects.toThrow('no signed release 9');
  await jobs.rollback({ ...asked, to: 1 });
  await project.run('..', 7);
  expect(await pointer()).toEqual([1, '03', true]);
  await jobs.resume(asked);
  await project.run('...', 9);
  expect(await pointer()).toEqual([5, '12', false]);

  await jobs.exportAudit({ ...asked, to: join(project.home, 'copy') });
  const chain = assertAudited('orders', project.logs('copy'), project.verdicts);
  expect(chain.filter(({ who }) => who === 'ops').map(({ kind, detail }) => `${kind} ${detail.why}`)).toEqual(
    ['clear', 'seal', 'rollback', 'resume'].map((kind) => `${kind} checked`),
  );
  for (const dir of [undefined, join(project.home, 'copy')])
    expect(await jobs.verifyAudit({ ...asked, dir })).toMatchObject({
      intact: true,
      chains: [{ releases: 5 }],
    });

  await project.run('.', 11);
  const { revised } = await jobs.replay({ contract: project.contract, day: '2024-03-04', revise: true });
  await jobs.run({ contract: project.contract, untilEnd: true });
  expect(revised).toBeGreaterThan(0);
  expect(await jobs.auditLog({ ...asked, kinds: ['revise'] })).toHaveLength(revised);
});

describe('MANIFEST_SIGNED', () => {
  const settings = { assert: ['MANIFEST_SIGNED()'] };
  const outcomesOf = (verdicts) =>
    verdicts.map(({ checks }) => checks.find(({ severity }) => severity === 'S3').outcome);

  test('on files holds for signed contents under any name, and for nothing else', async () => {
    const project = await projectOf({}, settings);
    const judge = async (text) => {
      const [verdicts, orders] = [[], join(project.home, 'received.csv')];
      fs.writeFileSync(orders, text);
      await jobs.check({
        ...project,
        files: { orders },
        seal: false,
        onEvent: (event) => event.checks && verdicts.push(event),
      });
      return outcomesOf(verdicts);
    };
    expect(await judge(csvOf('.C'))).toEqual(['critical', 'critical']);
    await project.seal('.C');
    expect(await judge(csvOf('.C'))).toEqual(['ok', 'critical']);
    expect(await judge(csvOf('.C').replace('\n0,', '\n7,'))).toEqual(['critical', 'critical']);
    project.edit('releases', ([line]) => [line.replace('"rows":3', '"rows":4')]);
    expect(await judge(csvOf('.C'))).toEqual(['critical', 'critical']);
  });

  test('in a call holds for a manifest that verifies, and is unknown with no rows', async () => {
    const project = await projectOf();
    await project.seal('.');
    const { manifests, publicKey } = project.logs();
    const release = { manifest: manifests[0], publicKey, contents: csvOf('.') };
    const outcomeOf = (rows, given) =>
      jobs.assertContract(rows, settings.assert, { release: given }).checks[0].outcome;
    const faulty = [undefined, { ...release, contents: csvOf('C') }, { ...release, manifest: '{}' }];
    expect([release, ...faulty].map((given) => outcomeOf([{}], given))).toEqual([
      'ok',
      'critical',
      'critical',
      'critical',
    ]);
    expect(outcomeOf([], release)).toBe('unknown');
  });

  test("on topics halts when the last release's key is no longer trusted, until a person resumes", async () => {
    const project = await projectOf({ sealEvery: '1h' }, settings);
    await project.run('..');
    for (const path of [project.keys.signingKey, project.keys.publicKey]) fs.rmSync(path);
    await jobs.createAuditKeys(project);
    await project.run('.', 2);
    await jobs.resume({ contract: project.contract, table: 'orders', who: 'ops' });
    await project.run('.', 3);
    expect(outcomesOf(project.verdicts)).toEqual(['unknown', 'ok', 'critical', 'ok']);
    expect(await jobs.replay({ contract: project.contract, day: '2024-03-04' })).toMatchObject({
      windows: 4,
      differences: [],
    });
  });
});
