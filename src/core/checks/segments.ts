/** Segments that are missing from a window in which the table has rows, and segments past the limit. */
import { z } from 'zod';
import { settings } from '../contract/values.ts';
import type { Outcome, SegmentResult } from '../events.ts';
import { fires } from '../evidence/evidence.ts';
import { declaredSegment, listNames } from '../segments/names.ts';
import { type Parts, perSegment, type Segmenting, windowLimit } from '../segments/parts.ts';
import { createPresence, followPresence, isMissed, type Presence } from '../segments/presence.ts';
import { worstFirst, worstSegments } from '../segments/results.ts';
import { FORGET, type Member, type Turnover, updateRoster } from '../segments/roster.ts';
import { NO_SUMMARY } from '../summaries/summary.ts';
import { localTime } from '../time/grid.ts';
import { DAY_MS, HOUR_MS } from '../time/zone.ts';
import { type Check, checkKind, type Finding, partlySeen, type TableSetup } from './check.ts';
import { amount, counted } from './wording.ts';

export const segments = checkKind({
  options: settings({
    expect: z
      .array(declaredSegment)
      .default([])
      .describe("Segments of the table's `by` that every window with rows must have. Others are learned."),
    missing: z.boolean().default(true).describe('Report learned segments that are missing from a window.'),
    max: z.int().min(1).max(1000).default(100).describe('The most segments that get baselines.'),
  })
    .prefault({})
    .describe(
      'For each `by` of the table and its checks: which segments must be there, and how many to follow.',
    ),
  // One check for each `by`, and those are known only once every other check has been made.
  create: () => [],
});

export function segmentsCheck(
  table: TableSetup,
  segmenting: Segmenting,
): Check<Parts<null>, Member<Presence>[]> {
  const { expected, max, splitter, missing: learns } = segmenting;
  const windowsPerDay = Math.max(1, DAY_MS / table.grid.sizeMs);
  return {
    name: 'segments',
    column: splitter.by.join(','),
    family: 'arrival',
    identity: table.timing,
    summary: perSegment(NO_SUMMARY, segmenting),
    createState: () => [],
    accept(members) {
      const missed = members.filter(({ name, state }) => isMissed(state) && !expected.includes(name));
      for (const member of missed) member.state = createPresence();
      return missed.length > 0;
    },
    judge(members, { byName }, window) {
      const { startMs, counts } = window;
      if (!byName) {
        const limit = amount(windowLimit(segmenting));
        const reason = `over ${limit} segments in one window, so none is judged; use columns with fewer values`;
        return { count: 0, value: null, reference: null, outcome: 'warn', reason };
      }
      const firstWindow = members.length === 0;
      const turnover = updateRoster(members, byName, segmenting, window, createPresence);
      if (window.partial) return partlySeen(counts);
      if (counts.rows === 0) {
        return {
          count: 0,
          value: null,
          reference: null,
          outcome: 'unknown',
          reason: 'no rows in this window',
        };
      }
      const { day, timeOfDayMs } = localTime(table.zone, startMs);
      const hour = Math.floor(timeOfDayMs / HOUR_MS);
      const results = members.map(({ name, state }): SegmentResult => {
        const rows = byName.get(name)?.counts.rows ?? 0;
        const seen = followPresence(state, {
          startMs,
          day,
          hour,
          windowsPerDay,
          rows,
          tableRows: counts.rows,
        });
        const outcome = expected.includes(name)
          ? rows > 0
            ? 'ok'
            : 'critical'
          : learns
            ? seen.outcome
            : 'ok';
        return {
          segment: name,
          count: rows,
          value: rows,
          reference: Math.round(seen.usual) || null,
          outcome,
        };
      });
      // A static table has no baselines to run out of.
      const untracked = table.static ? [] : turnover.untracked;
      const news = firstWindow ? { ...turnover, joined: [] } : turnover;
      return findingOf(
        results,
        byName.size,
        { ...news, untracked },
        max,
        firstWindow && expected.length === 0,
      );
    },
  };
}

function findingOf(
  results: readonly SegmentResult[],
  present: number,
  { joined, forgotten, untracked }: Turnover,
  max: number,
  blind: boolean,
): Finding {
  const missing = results.filter(({ outcome }) => fires(outcome));
  const listed = worstSegments(missing);
  const names = missing.toSorted(worstFirst).map(({ segment }) => segment);
  const critical = missing.some(({ outcome }) => outcome === 'critical');
  const outcome: Outcome = critical
    ? 'critical'
    : missing.length + untracked.length > 0
      ? 'warn'
      : blind
        ? 'unknown'
        : 'ok';
  const notices = [
    joined.length > 0 && { code: 'new-segment', message: `New segment: ${listNames(joined)}.` },
    forgotten.length > 0 && {
      code: 'segment-forgotten',
      message: `No longer followed, after at least ${FORGET.days} days without rows: ${listNames(forgotten)}.`,
    },
  ].filter((notice) => notice !== false);
  const reason = [
    missing.length > 0 && `no rows for ${listNames(names)}`,
    missing.length > 0 && !critical && 'it may be quiet at this hour every day',
    `${counted(present, 'segment')} present`,
    blind && 'none is expected or known from earlier windows',
    joined.length > 0 && `new segment ${listNames(joined)}`,
    untracked.length > 0 &&
      `${counted(untracked.length, 'segment')} past the limit of ${max} and not tracked; raise segments.max`,
  ];
  return {
    count: missing.length,
    value: present,
    reference: present + missing.length,
    outcome,
    reason: reason.filter(Boolean).join('; '),
    ...(listed.length > 0 && { segments: listed }),
    ...(untracked.length > 0 && { detail: { untracked: untracked.length } }),
    notices,
  };
}
