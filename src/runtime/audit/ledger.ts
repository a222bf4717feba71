/** One table's audit chain, releases and standing. It makes the lines, and its caller stores them with its state. */
import type { Contract } from '../../core/contract/contract.ts';
import type { Table } from '../../core/contract/table.ts';
import { recordsIn } from '../../core/engine/open-window.ts';
import type { Alert, SentinelEvent, Status, Verdict } from '../../core/events.ts';
import { actionsAt } from '../../core/policy/actions.ts';
import { warns } from '../../core/policy/severity.ts';
import { type Stance, stanceOf } from '../../core/policy/stance.ts';
import { iso } from '../../core/time/duration.ts';
import { HOUR_MS } from '../../core/time/zone.ts';
import type { Command } from '../state/commands.ts';
import type { Signer } from './keys.ts';
import { hashEntry, NO_ENTRIES, sha256, signManifest } from './lines.ts';
import type { AuditEntry, AuditedTest, ChainHead, FileHash, Run, TrustedRelease } from './records.ts';
import { extendRun, pointerTo } from './run.ts';
import { thisProcess } from './who.ts';

export interface LedgerState {
  head: ChainHead;
  /** The passed windows since the last release. */
  run: Run | null;
  signed: TrustedRelease | null;
  trusted: TrustedRelease | null;
  frozen: boolean;
  /** The last release when a person resumed the table. A fault in its manifest halts nothing again. */
  excused: number | null;
  /** Of the last verdict: its status, and whether a check warned at S1. */
  status: Status | null;
  warned: boolean;
  stance: Stance;
}

export function freshLedger(): LedgerState {
  const releases = { run: null, signed: null, trusted: null, frozen: false, excused: null };
  return { head: NO_ENTRIES, ...releases, status: null, warned: false, stance: stanceOf([]) };
}

export interface LedgerOptions {
  /** Without one, runs end unsealed. */
  readonly signer: Signer | undefined;
  /** What was judged, if not the table's topic. */
  readonly files?: readonly FileHash[];
  now(): number;
  replayCommand(start: string, end: string): string;
  onEntry(line: string): void;
  onManifest(line: string): void;
}

export class Ledger {
  private readonly who = thisProcess();
  private readonly contractHash: string;

  constructor(
    private readonly contract: Contract,
    private readonly table: Table,
    readonly state: LedgerState,
    private readonly options: LedgerOptions,
  ) {
    const { checkSettings, rules, grid, clearAfter, policy } = table;
    this.contractHash = sha256(JSON.stringify([checkSettings, rules, grid.sizeMs, clearAfter, policy]));
  }

  /** The events of one close or interjection, and the incidents that are open after it. */
  record(events: readonly SentinelEvent[], stance: Stance): void {
    const { state, table } = this;
    const reached = stance.severities.filter((severity) => !state.stance.severities.includes(severity));
    state.stance = stance;
    let verdict: Verdict | undefined;
    for (const event of events) {
      if (event.type === 'verdict') {
        verdict = event;
        this.noteVerdict(event);
      } else if (event.type === 'alert') this.noteAlert(event);
    }
    const actions = actionsAt(table.policy, reached);
    if (actions.includes('rollback') && !state.frozen) this.rollBack(state.signed);
    if (verdict) this.follow(verdict);
    if (actions.includes('freeze')) state.frozen = true;
  }

  /** Notes what a person asked for, and does the part that concerns releases. */
  obey(command: Command): void {
    const { state } = this;
    if (command.action === 'revise') {
      this.noteEvaluation('revise', command.verdict, command.who);
      return;
    }
    const { format, table, action, who, atMs, ...detail } = command;
    this.append(action, 'requested', { ...detail, askedAt: iso(atMs) }, [], who);
    if (command.action === 'seal') this.seal();
    if (command.action === 'resume') {
      state.frozen = false;
      state.excused = state.signed?.release ?? null;
    }
    if (command.action === 'rollback') {
      this.rollBack(command.to);
      state.frozen = true;
    }
  }

  /** Ends the run of passed windows. It becomes a release if it has records and there is a key. */
  seal(): void {
    const { state, contract, table } = this;
    const { signer, files, now, onManifest } = this.options;
    const { run, signed } = state;
    state.run = null;
    if (!run || !signer || recordsIn(run.counts) === 0) return;
    const release = (signed?.release ?? 0) + 1;
    const { line, hash } = signManifest(
      {
        type: 'manifest',
        name: contract.name,
        table: table.name,
        release,
        ...(files ? { files } : { topic: table.topic }),
        ...run,
        chain: state.head,
        previous: signed?.manifest ?? null,
        sealedAt: iso(now()),
      },
      signer,
    );
    onManifest(line);
    this.append('sealed', `release ${release}`, { release, manifest: hash });
    state.trusted = state.signed = pointerTo({ ...run, release, sha256: hash, files });
  }

  private noteVerdict(verdict: Verdict): void {
    this.noteEvaluation('evaluation', verdict, this.who);
    this.state.status = verdict.status;
    this.state.warned = warns(verdict.checks);
  }

  private noteEvaluation(kind: string, verdict: Verdict, who: string): void {
    const { type, name, table, checks, status, ...detail } = verdict;
    const replay =
      this.table.policy?.keepsReplay && verdict.severity
        ? this.options.replayCommand(verdict.start, verdict.end)
        : undefined;
    const tests = checks.map(testOf);
    const files =
      this.options.files && verdict.offsets.map(({ partition }) => this.options.files?.[partition]);
    this.append(kind, status, { ...detail, files, contract: this.contractHash, replay }, tests, who);
  }

  private noteAlert({ state, incident, severity, check, column, resolution }: Alert): void {
    this.append('incident', state, { incident, severity, check, column, resolution });
  }

  private follow(verdict: Verdict): void {
    const { state, table } = this;
    if (state.frozen) return;
    if (verdict.status !== 'OK' && verdict.status !== 'WARN') {
      this.seal();
      return;
    }
    // A release holds windows that passed under one contract.
    if (state.run?.contract !== this.contractHash) this.seal();
    const run = extendRun(state.run, verdict, this.contractHash);
    state.run = run;
    if (recordsIn(run.counts) > 0) state.trusted = { release: null, manifest: null, ...run };
    if (this.options.files) return;
    const everyMs = this.contract.audit.sealEvery ?? HOUR_MS;
    const periodOf = (time: string): number => Math.floor(Date.parse(time) / everyMs);
    if (table.static || everyMs === 0 || periodOf(run.end) > periodOf(run.start)) this.seal();
  }

  private rollBack(to: TrustedRelease | null): void {
    const { state } = this;
    const { release = null, end = null } = state.trusted ?? {};
    state.run = null;
    state.trusted = to;
    this.append('rolled-back', to ? `release ${to.release}` : 'no release', { from: { release, end } });
  }

  private append(
    kind: string,
    result: string,
    detail: AuditEntry['detail'],
    tests: AuditedTest[] = [],
    who = this.who,
  ): void {
    const { state, options } = this;
    const seq = state.head.seq + 1;
    const { line, hash } = hashEntry({
      type: 'audit',
      seq,
      name: this.contract.name,
      table: this.table.name,
      kind,
      who,
      when: iso(options.now()),
      tests,
      result,
      detail,
      hash_prev: state.head.hash,
    });
    state.head = { seq, hash };
    options.onEntry(line);
  }
}

function testOf({
  check,
  column,
  outcome,
  severity,
  count,
  value,
  reference,
  detail,
}: AuditedTest): AuditedTest {
  return { check, column, outcome, severity, count, value, reference, detail };
}
