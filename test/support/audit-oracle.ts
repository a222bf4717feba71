/** Checks a chain and its manifests as docs/audit.md describes them, with none of the product's code. */
import assert from 'node:assert/strict';
import { createHash, verify } from 'node:crypto';
import type { Verdict } from '../../src/core/events.ts';
import type { AuditEntry, Manifest } from '../../src/runtime/audit/records.ts';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
const before = (line: string, field: string) => `${line.slice(0, line.lastIndexOf(`,"${field}":`))}}`;

export interface Logs {
  entries: string[];
  manifests: string[];
  publicKey: string;
}

/** The chain holds each verdict once and in order, and each release is exactly a run of passed windows. */
export function assertAudited(table: string, logs: Logs, verdicts: readonly Verdict[]): AuditEntry[] {
  const entries = logs.entries.map((line): AuditEntry => JSON.parse(line));
  for (const [at, { seq, hash, hash_prev }] of entries.entries()) {
    const expected = [
      at + 1,
      sha256(before(logs.entries[at], 'hash')),
      entries[at - 1]?.hash ?? '0'.repeat(64),
    ];
    assert.deepEqual([seq, hash, hash_prev], expected, `${table}: entry ${at + 1} of the chain`);
  }
  assert.deepEqual(
    entries.filter(({ kind }) => kind === 'evaluation').map(({ detail, result }) => [detail.id, result]),
    verdicts.map(({ id, status }) => [id, status]),
    `${table}: the chain against the verdicts`,
  );

  const manifests = logs.manifests.map((line): Manifest => JSON.parse(line));
  assert.deepEqual(
    manifests.map(({ release, sha256 }) => ({ release, manifest: sha256 })),
    entries.filter(({ kind }) => kind === 'sealed').map(({ detail }) => detail),
    `${table}: the manifests against the chain`,
  );
  for (const [at, { chain, start, end, windows, counts, signature, ...rest }] of manifests.entries()) {
    const what = `${table}: release ${at + 1}`;
    const body = before(logs.manifests[at], 'sha256');
    assert(verify(null, Buffer.from(body), logs.publicKey, Buffer.from(signature, 'base64')), what);
    assert.deepEqual(
      [rest.release, rest.sha256, chain.hash],
      [at + 1, sha256(body), entries[chain.seq - 1].hash],
      what,
    );
    if (start === end) continue;
    const run = verdicts.filter((verdict) => verdict.start >= start && verdict.end <= end);
    const passed = run.filter(({ status }) => status === 'OK' || status === 'WARN');
    const rows = run.reduce((sum, verdict) => sum + verdict.rows, 0);
    assert.deepEqual([run.length, passed.length, rows], [windows, windows, counts.rows], what);
    assert(start >= (manifests[at - 1]?.end ?? start), `${what} overlaps the one before`);
  }
  return entries;
}
