/** `node --import tsx bench/audit.ts`: what the audit chain costs for each window, on the flights example. */
import { generateKeyPairSync } from 'node:crypto';
import { tableOf } from '../src/core/contract/contract.ts';
import type { Verdict } from '../src/core/events.ts';
import { stanceOf } from '../src/core/policy/stance.ts';
import { check } from '../src/jobs/check.ts';
import { loadContract } from '../src/jobs/workspace.ts';
import { freshLedger, Ledger } from '../src/runtime/audit/ledger.ts';
import type { AuditStore } from '../src/runtime/audit/store.ts';
import { verifyChain } from '../src/runtime/audit/verify.ts';

const ROUNDS = 100;
const path = 'examples/flights/sentinel.yaml';
const verdicts: Verdict[] = [];
await check({
  contract: path,
  files: { flights: 'examples/flights/flights.csv.gz' },
  onEvent: (event) => event.type === 'verdict' && verdicts.push(event),
});
const contract = await loadContract(path);
const { privateKey, publicKey } = generateKeyPairSync('ed25519');
const windows = verdicts.length * ROUNDS;

async function microsecondsEach(work: () => unknown): Promise<string> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return `${((user + system) / windows).toFixed(0)} µs`;
}

async function* each(lines: string[]) {
  yield* lines;
}

for (const signer of [undefined, { id: 'bench', key: privateKey }]) {
  const [entries, manifests]: string[][] = [[], []];
  const ledger = new Ledger(contract, tableOf(contract, 'flights'), freshLedger(), {
    signer,
    now: Date.now,
    replayCommand: () => '',
    onEntry: (line) => entries.push(line),
    onManifest: (line) => manifests.push(line),
  });
  const write = await microsecondsEach(() => {
    for (let at = 0; at < windows; at++) ledger.record([verdicts[at % verdicts.length]], stanceOf([]));
  });
  const store: AuditStore = {
    place: '',
    state: async () => ledger.state,
    entries: () => each(entries),
    manifests: () => each(manifests),
  };
  const verify = await microsecondsEach(async () => {
    if (!(await verifyChain(store, 'flights', new Map([['bench', publicKey]]))).intact)
      throw new Error('Broken chain');
  });
  const bytes = [...entries, ...manifests].reduce((sum, line) => sum + line.length, 0) / windows;
  console.log(
    `${windows} windows of ${verdicts[0].checks.length} checks, ${manifests.length} releases: ${write} to write, ${verify} to verify, ${bytes.toFixed(0)} bytes a window`,
  );
}
