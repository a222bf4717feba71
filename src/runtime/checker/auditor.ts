/** Keeps a checker's ledger, whose lines go into the same transaction as the verdicts and the checkpoint. */
import type { Table } from '../../core/contract/table.ts';
import { type Attestation, attests } from '../../core/policy/attestation.ts';
import { NO_KEY, signerOf, trustedKeysOf } from '../audit/keys.ts';
import { freshLedger, Ledger, type LedgerState } from '../audit/ledger.ts';
import { readManifest } from '../audit/lines.ts';
import { standingOf } from '../audit/standing.ts';
import { topicStore } from '../audit/store.ts';
import type { Outbox } from '../outbox.ts';
import { releasesTopic, standingTopic, stateTopics } from '../state/topics.ts';
import type { Context } from '../task.ts';

export class Auditor {
  readonly ledger: Ledger;
  /** Whether the outbox holds entries, which only a checkpoint can account for. */
  dirty = false;
  private readonly keyFault: string | undefined;
  /** What was wrong with the last manifest when the checker opened. */
  private stored: { release: number; fault: string } | undefined;

  private constructor(
    private readonly context: Context,
    private readonly table: Table,
    private readonly outbox: Outbox,
    state: LedgerState,
  ) {
    const { contract, now } = context;
    const signer = signerOf(contract);
    const topics = [stateTopics(contract, table).audit, ...(table.policy?.auditTopics ?? [])];
    this.ledger = new Ledger(contract, table, state, {
      signer,
      now,
      replayCommand: (start, end) => context.replayCommand(table.name, start, end),
      onEntry: (line) => {
        for (const topic of topics) this.put(topic, line);
      },
      onManifest: (line) => this.put(releasesTopic(contract), line),
    });
    if (!signer) this.keyFault = NO_KEY;
    else if (attests(table) && !trustedKeysOf(contract).has(signer.id))
      this.keyFault = `the signing key ${signer.id} has no .pub file in ${contract.audit.keys}`;
  }

  static async open(context: Context, table: Table, outbox: Outbox, saved?: LedgerState): Promise<Auditor> {
    const auditor = new Auditor(context, table, outbox, saved ?? freshLedger());
    if (attests(table)) await auditor.verifyLastRelease();
    return auditor;
  }

  /** For the window that closes next. Undefined unless a check asks. */
  attestation(): Attestation | undefined {
    if (!attests(this.table)) return undefined;
    const { signed, excused } = this.ledger.state;
    const release = signed?.release ?? null;
    const stands = this.stored?.release === release && excused !== release;
    return { release, fault: this.keyFault ?? (stands ? this.stored?.fault : undefined) };
  }

  /** Once a transaction, since only the latest counts. Returns the state to checkpoint. */
  finish(): LedgerState {
    const { contract, now } = this.context;
    if (this.dirty)
      this.put(
        standingTopic(contract),
        JSON.stringify(standingOf(contract, this.table, this.ledger.state, now())),
      );
    this.dirty = false;
    return this.ledger.state;
  }

  private put(topic: string, line: string): void {
    this.outbox.put(topic, 0, this.table.name, Buffer.from(line));
    this.dirty = true;
  }

  private async verifyLastRelease(): Promise<void> {
    const { bus, contract } = this.context;
    const { release, manifest: hash } = this.ledger.state.signed ?? {};
    if (!release) return;
    let last = '';
    for await (const line of topicStore(bus, contract).manifests(this.table.name)) last = line;
    const read = readManifest(last, trustedKeysOf(contract));
    const fault =
      read.manifest?.sha256 === hash ? read.fault : `is not the last on ${releasesTopic(contract)}`;
    if (fault) this.stored = { release, fault: `the manifest of release ${release} ${fault}` };
  }
}
