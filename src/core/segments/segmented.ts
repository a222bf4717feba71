/** `by`: a check that is judged once more for each segment, with a state of its own. */

import { accountFor, blameFaults, pickExamples } from '../blame/faults.ts';
import { type TracedCheck, usualRateOf } from '../blame/traced.ts';
import type { Check, ClosedWindow, Finding } from '../checks/check.ts';
import { amount } from '../checks/wording.ts';
import { ESCALATION_WINDOWS, escalate, type Temper } from '../engine/escalation.ts';
import { fires } from '../evidence/evidence.ts';
import type { SummaryKind } from '../summaries/summary.ts';
import { combine, type SegmentFinding } from './combine.ts';
import { ifMaterial } from './materiality.ts';
import { listNames } from './names.ts';
import { emptyPart, type Parts, perSegment, type Segmenting, windowLimit } from './parts.ts';
import { inNameOrder, type Member, updateRoster } from './roster.ts';
import { sharedOut } from './segment-keys.ts';

/** A thin segment may say `unknown` for days, and must not keep the whole table in quarantine. */
const UNWELL_WINDOWS = 8;

interface Memory extends Temper {
  inner: unknown;
  /** After it was CRITICAL: for how many more windows its `unknown` holds back a recovery. */
  unwell: number;
}

interface State {
  whole: Memory;
  members: Member<Memory>[];
  /** The window that was judged last. */
  latest?: number;
}

interface Both {
  readonly whole: unknown;
  readonly parts: Parts<unknown>;
}

function wholeAndParts(whole: SummaryKind<unknown>, parts: SummaryKind<Parts<unknown>>): SummaryKind<Both> {
  return {
    create: () => ({ whole: whole.create(), parts: parts.create() }),
    add(both, selection) {
      whole.add(both.whole, selection);
      parts.add(both.parts, selection);
    },
    merge(into, other) {
      whole.merge(into.whole, other.whole);
      parts.merge(into.parts, other.parts);
    },
  };
}

/** With a `learner` for the segments, the whole window is judged too. Without, `check`'s settings are each segment's. */
export function segmented(check: TracedCheck, segmenting: Segmenting, learner?: Check): Check<Both, State> {
  const each = learner ?? check;
  const learns = learner !== undefined || check.name === 'volume';
  const { by } = segmenting.splitter;
  const remember = (of: Check): Memory => ({
    inner: of.createState(),
    calm: ESCALATION_WINDOWS,
    unwell: 0,
  });
  return {
    ...check,
    variant: learner ? check.variant : `${check.variant ?? ''} by ${by}`,
    identity: JSON.stringify([check.identity, each.identity, by]),
    summary: wholeAndParts(check.summary, perSegment(each.summary, segmenting)),
    createState: () => ({ whole: remember(check), members: [] }),
    judge(state, { whole, parts: { byName } }, window) {
      let overall = escalate(state.whole, check.judge(state.whole.inner, whole, window));
      if (!byName) return { ...unsplit(overall, Boolean(learner ?? check.spotsOf), segmenting), by: [...by] };

      const { untracked } = updateRoster(state.members, byName, segmenting, window, () => remember(each));
      // A check that learns nothing needs no place on the roster.
      const guests = check.exact || window.endMs === Infinity ? untracked : [];
      const due = new Set([...segmenting.expected, ...(check.segmentsIn?.(window) ?? [])]);
      const members = state.members.filter(
        ({ name }) => segmenting.missing || byName.has(name) || due.has(name),
      );
      for (const { name } of members) due.delete(name);
      state.latest = window.index;
      const keys = sharedOut(window.keys);
      const findings = [
        ...members,
        ...[...new Set([...guests, ...due])].map((name) => ({ name, state: remember(each) })),
      ]
        .sort((a, b) => inNameOrder(a.name, b.name))
        .map(({ name: segment, state: memory }): SegmentFinding => {
          const part = byName.get(segment) ?? emptyPart(each.summary);
          const own = { ...window, counts: part.counts, keys, segment };
          const judged = each.judge(memory.inner, part.summary, own);
          const finding = escalate(memory, learns ? ifMaterial(each, judged, part.counts) : judged);
          memory.unwell = finding.outcome === 'ok' ? 0 : Math.max(0, memory.unwell - 1);
          if (finding.outcome === 'critical') memory.unwell = UNWELL_WINDOWS;
          return { ...finding, segment, part, unwell: memory.unwell > 0 };
        });
      const newcomers = learner ? grownBy(check, overall, findings, state.members, window) : [];
      if (newcomers.length > 0) {
        state.whole = remember(check);
        const reason = `the total is being learned again, with the new segment ${listNames(newcomers)}`;
        overall = { count: overall.count, value: overall.value, reference: null, outcome: 'unknown', reason };
      }
      return { ...combine(overall, learner !== undefined, findings), escalates: false, by: [...by] };
    },
    watch: check.watch && ((state, silence) => check.watch?.(state.whole.inner, silence)),
    accept(state) {
      const firing = state.members.filter(({ state }) => state.calm < ESCALATION_WINDOWS || state.unwell > 0);
      // A printed norm cannot move, but a segment that has closed need no longer be held to it.
      const closed = each.accept
        ? []
        : firing.filter(({ name, last }) => last !== state.latest && !segmenting.expected.includes(name));
      const moved = firing.map((member) => each.accept?.(member.state.inner) ?? closed.includes(member));
      state.members = state.members.filter((member) => !closed.includes(member));
      return [check.accept?.(state.whole.inner), ...moved].includes(true);
    },
  };
}

/** A check on single rows can still speak for a window that has too many segments. */
function unsplit(overall: Finding, decides: boolean, segmenting: Segmenting): Finding {
  const why = `over ${amount(windowLimit(segmenting))} segments`;
  if (decides) return { ...overall, reason: `${overall.reason}; ${why}, so judged whole`, escalates: false };
  return { count: overall.count, value: overall.value, reference: null, outcome: 'unknown', reason: why };
}

/** A segment is new for this many windows, and matters to a total from this share and these rows on. */
const NEWCOMER = { windows: 3, share: 0.1, rows: 20 };

/** The new segments that explain why a total has risen, or would spoil the baseline that it is still learning. */
function grownBy(
  { name }: Check,
  { outcome, value, reference }: Finding,
  findings: readonly SegmentFinding[],
  members: readonly Member<Memory>[],
  { index }: ClosedWindow,
): string[] {
  if ((name !== 'volume' && name !== 'sum') || outcome === 'ok' || !value) return [];
  const young = members.filter(({ first }) => first > members[0].first && index - first < NEWCOMER.windows);
  const news = findings.filter(({ segment }) => young.some((member) => member.name === segment));
  const added = news.reduce((sum, finding) => sum + (finding.value ?? 0), 0);
  const rows = news.reduce((sum, { part }) => sum + part.counts.rows, 0);
  const explains = reference === null || (value > reference && value - reference <= 2 * added);
  const matters = added >= NEWCOMER.share * value && (fires(outcome) || rows >= NEWCOMER.rows);
  return explains && matters ? news.map(({ segment }) => segment) : [];
}

/** Leaves the outcome to the whole window, and names the segments that hold its bad rows. */
export function explained(check: TracedCheck, segmenting: Segmenting): Check<Both> {
  return {
    ...check,
    summary: wholeAndParts(check.summary, perSegment(check.summary, segmenting)),
    judge(state, { whole, parts: { byName } }, window) {
      const finding = check.judge(state, whole, window);
      if (!fires(finding.outcome) || !byName) return finding;
      const rate = usualRateOf(check, finding);
      const spots = new Map(
        [...byName].map(([name, part]) => [name, check.spotsOf?.(part.summary, window) ?? []]),
      );
      const segments = accountFor(
        [...spots].map(([name, own]) => {
          const size = own.reduce((sum, { rows }) => sum + rows, 0);
          return { name, size, excess: own.reduce((sum, { faults }) => sum + faults, 0) - rate * size };
        }),
      );
      if (segments.length === 0) return finding;
      const examples = pickExamples(
        segments.map((name) => blameFaults(spots.get(name) ?? [], rate).examples ?? []),
      );
      const reason = `${finding.reason}; in ${listNames(segments)}`;
      return { ...finding, reason, blame: { ...finding.blame, segments, examples } };
    },
  };
}
