/** Turns a closed window and the table's history into a verdict and its events. */

import { withUndecodable } from '../blame/account.ts';
import { type Check, type ClosedWindow, type Finding, idOf, type Silence } from '../checks/check.ts';
import { counted } from '../checks/wording.ts';
import type { Table } from '../contract/table.ts';
import type { CheckResult, SentinelEvent, Status, Verdict } from '../events.ts';
import { fires } from '../evidence/evidence.ts';
import { actionsAt } from '../policy/actions.ts';
import { outcomeAt, warns, worstSeverity } from '../policy/severity.ts';
import { type Stance, severitiesInForce, stanceOf } from '../policy/stance.ts';
import { iso } from '../time/duration.ts';
import { type Acceptance, acceptNorms, nameOf } from './acceptance.ts';
import type { Clearing } from './decisions.ts';
import { ESCALATION_WINDOWS, escalate, type Temper } from './escalation.ts';
import { type Incident, Incidents, type Judged, type Occasion, type Voice } from './incidents.ts';
import type { OpenWindow } from './open-window.ts';

interface CheckMemory extends Temper {
  readonly id: string;
  readonly identity: string;
  readonly state: unknown;
}

export interface JudgeState {
  readonly checks: readonly CheckMemory[];
  readonly incidents: Incident[];
}

export class Judge {
  private readonly memories: CheckMemory[];
  private readonly incidents: Incidents;

  /** Keeps the part of `saved` that still applies to the table, and takes ownership of it. */
  constructor(
    private readonly table: Table,
    saved: JudgeState | null,
  ) {
    this.memories = table.checks.map((check) => {
      const id = idOf(check);
      const kept = saved?.checks.find((memory) => memory.id === id && memory.identity === check.identity);
      return kept ?? { id, identity: check.identity, state: check.createState(), calm: ESCALATION_WINDOWS };
    });
    this.incidents = new Incidents(saved?.incidents ?? []);
  }

  /** A live view: serialise it before judging goes on. */
  save(): JudgeState {
    return { checks: this.memories, incidents: this.incidents.open };
  }

  get stance(): Stance {
    return stanceOf(this.incidents.open);
  }

  judge(
    open: OpenWindow,
    window: ClosedWindow,
    revision: number,
    voice: Voice,
  ): { verdict: Verdict; events: SentinelEvent[] } {
    const { table, incidents } = this;
    const notices: { code: string; message: string }[] = [];
    const judged = table.checks.map((check, at) => {
      const memory = this.memories[at];
      // A static table's revisions are the same rows again, so none is history or evidence for the next.
      const finding = check.judge(
        table.static ? check.createState() : memory.state,
        open.summaries[at],
        window,
      );
      if (finding.notices) notices.push(...finding.notices);
      const own = judgedOf(check, memory.id, table.static ? finding : escalate(memory, finding));
      const undecodable = check.name === 'readable' && open.counts.undecodable > 0;
      return undecodable ? { ...own, blame: withUndecodable(own.blame, open) } : own;
    });

    const { name } = voice.stamp;
    const start = iso(window.startMs);
    const end = table.static ? start : iso(window.endMs);
    const occasion = {
      id: verdictId(name, table.name, start, revision),
      at: end,
      start,
      end,
      offsets: open.offsets(),
    };
    const events: SentinelEvent[] = incidents.raise(judged, occasion, voice);
    const clearAfter = table.static && table.clearAfter < Infinity ? 1 : table.clearAfter;
    events.push(...incidents.recover(judged, clearAfter, occasion, voice));

    for (const [at, notice] of notices.entries())
      events.push({
        type: 'notice',
        id: `${occasion.id}/${notice.code}/${at}`,
        name,
        table: table.name,
        ...notice,
      });

    const checks = judged.map(({ result }) => result);
    const status = this.statusOf(checks);
    const severity = worstSeverity(checks);
    if (status === 'CRITICAL')
      events.push(incidents.quarantine('quarantined', criticalReasons(checks), occasion, voice));
    if (open.counts.undecodable > 0) {
      const reason = `${counted(open.counts.undecodable, 'record')} could not be decoded`;
      events.push({ ...incidents.quarantine('undecodable', reason, occasion, voice), ...open.faults() });
    }
    const verdict: Verdict = {
      type: 'verdict',
      id: occasion.id,
      name,
      table: table.name,
      start,
      end,
      revision,
      ...(table.static ? { static: true } : {}),
      ...open.counts,
      status,
      ...(severity && { severity }),
      ...(table.policy && {
        actions: actionsAt(table.policy, severitiesInForce(this.stance, warns(checks))),
      }),
      checks,
      offsets: occasion.offsets,
    };
    return { verdict, events };
  }

  /** Lets checks speak about a silence without waiting for a window to close. */
  watch(silence: Silence, occasion: Occasion, voice: Voice): SentinelEvent[] {
    const judged = this.table.checks.flatMap((check, at) => {
      const finding = check.watch?.(this.memories[at].state, silence);
      return finding ? [judgedOf(check, this.memories[at].id, finding)] : [];
    });
    const results = judged.map(({ result }) => result);
    const events: SentinelEvent[] = this.incidents.raise(judged, occasion, voice);
    if (events.length > 0)
      events.push(this.incidents.quarantine('quarantined', criticalReasons(results), occasion, voice));
    for (const { outcome, severity, reason: message } of results) {
      const { name, table } = voice.stamp;
      if (outcome === 'warn' && severity !== 'S0')
        events.push({ type: 'notice', id: `${occasion.id}/overdue`, name, table, code: 'overdue', message });
    }
    return events;
  }

  clear(clearing: Clearing, occasion: Occasion, voice: Voice): SentinelEvent[] {
    return this.incidents.clear(clearing, occasion, voice);
  }

  /** The notice also puts the step into the journal, where a replay finds it. */
  accept({ who, why, checks }: Acceptance, occasion: Occasion, voice: Voice): SentinelEvent[] {
    const accepted = acceptNorms(this.table.checks, this.memories, checks);
    if (accepted.length === 0) return [];
    const ids = accepted.map(idOf);
    for (const memory of this.memories) if (ids.includes(memory.id)) memory.calm = ESCALATION_WINDOWS;
    const { name, table } = voice.stamp;
    const message = `${who} accepted the present ${accepted.map(nameOf).join(', ')} as the norm: ${why}`;
    return [
      { type: 'notice', id: `${occasion.id}/accepted`, name, table, code: 'accepted', message },
      ...this.incidents.acquit(ids, `accepted by ${who}: ${why}`, occasion, voice),
    ];
  }

  /** Lately, or in an incident that is still open. */
  isFiring(check: Check): boolean {
    const { id, calm } = this.memories[this.table.checks.indexOf(check)];
    return (
      calm < ESCALATION_WINDOWS ||
      this.incidents.open.some(({ culprits }) => culprits.some((each) => each.id === id))
    );
  }

  private statusOf(checks: readonly CheckResult[]): Status {
    if (checks.some(({ outcome }) => outcome === 'critical')) return 'CRITICAL';
    if (this.incidents.open.length > 0) return 'QUARANTINED';
    return warns(checks) ? 'WARN' : 'OK';
  }
}

export function verdictId(name: string, table: string, start: string, revision: number): string {
  return `${name}/${table}/${start}${revision > 0 ? `/r${revision}` : ''}`;
}

function judgedOf(check: Check, id: string, finding: Finding): Judged {
  const { partitions, blame } = finding;
  return { id, family: check.family ?? check.name, result: resultOf(check, finding), partitions, blame };
}

export function resultOf({ name, column }: Check, finding: Finding): CheckResult {
  const { count, value, reference, reason, detail, severity } = finding;
  const outcome = severity && fires(finding.outcome) ? outcomeAt(severity) : finding.outcome;
  const result: CheckResult =
    column === undefined
      ? { check: name, count, value, reference, outcome, reason }
      : { check: name, column, count, value, reference, outcome, reason };
  if (severity) result.severity = severity;
  if (detail) result.detail = detail;
  if (finding.bands) result.bands = finding.bands;
  if (finding.buckets) result.buckets = finding.buckets;
  if (finding.warmup) result.warmup = finding.warmup;
  if (finding.where !== undefined) result.where = finding.where;
  if (finding.by) result.by = finding.by;
  if (finding.segments) result.segments = finding.segments;
  return result;
}

function criticalReasons(results: readonly CheckResult[]): string {
  return results
    .filter(({ outcome }) => outcome === 'critical')
    .map(({ check, column, reason }) => `${check}${column === undefined ? '' : ` (${column})`}: ${reason}`)
    .join(' | ');
}
