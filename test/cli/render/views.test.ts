import { describe, expect, it } from 'vitest';
import { renderEvent, renderScorecard, renderSummary } from '../../../src/cli/render/index.ts';
import { alert, quarantine, result, verdict } from './events.ts';

const counts = { rows: 8_500_000, late: 10, badTime: 0, undecodable: 2, tombstones: 0 };
const statuses = { OK: 950, WARN: 4, CRITICAL: 6, QUARANTINED: 0 };
const longest = (text) => Math.max(...text.split('\n').map((line) => line.length));

describe('renderSummary', () => {
  const table = {
    table: 'arrears_'.repeat(9),
    ...counts,
    read: 8_500_015,
    pending: 3,
    windows: 960,
    statuses,
  };
  const summary = (...tables) => renderSummary({ type: 'summary', tables, incidents: 1, critical: true });

  it('gives each table and the tie-out within the width', () => {
    const text = summary(table, { ...table, table: 'payments' });
    expect(text).toMatch(
      /payments +8,500,015 +960 +950 +4 +6 +0\n +10 late, 2 undecodable, 3 in open windows/,
    );
    expect(text).toContain('✓ 17,000,030 read = 17,000,000 on time + 20 late + 4 undecodable + 6 in open');
    expect(text).toContain('✓ 1,920 judged = 1,900 OK + 8 WARN + 12 CRITICAL');
    expect(longest(text)).toBeLessThanOrEqual(80);
  });

  it('does not tick a sum that is wrong', () => {
    expect(summary({ ...table, pending: 0 })).toContain('Does not tie out: 8,500,015 read ≠');
  });
});

it('renderScorecard tells catches, misses and false alarms apart', () => {
  const incident = {
    table: 'payments',
    day: 3,
    start: '2024-01-03',
    passesThreshold: true,
    caught: false,
    detectMs: null,
  };
  const text = renderScorecard({
    ...{ seed: 42, days: 10, cadence: 'stream', storm: false, tableWindows: 960, statuses, pages: 2 },
    ...{ injected: 3, caught: 1, missed: 2, pastThreshold: 2, caughtPastThreshold: 1, falseAlarms: 3 },
    ...{ reportRuns: 60, reportRunsProtected: 4, tieOut: { produced: 8_500_012, ...counts } },
    timeToDetect: { medianMs: 1_201_000, maxMs: 1_201_000 },
    incidents: [
      { ...incident, kind: 'outage', size: 2.5, caught: true, detectMs: 1_201_000 },
      { ...incident, kind: 'schema', column: 'utr', size: 0.42 },
      { ...incident, kind: 'price', column: 'amount', size: Math.log(1.2), passesThreshold: false },
    ],
    falseAlarmList: [
      {
        table: 'customers',
        check: 'volume',
        start: '2024-01-05T03:00:00.000Z',
        outcome: 'warn',
        reason: 'low',
      },
    ],
  });
  expect(text).toMatch(/outage of 2h 30m +caught in 20m/);
  expect(text).toMatch(/42% of utr nulled +MISSED/);
  expect(text).toMatch(/amount up 20% +missed, under threshold/);
  expect(text).toMatch(/WARN +customers +volume +2024-01-05 03:00\n +low\n +… and 2 more/);
  expect(text).toContain('3 injected, 1 caught, 2 missed');
  expect(text).toContain('✓ 8,500,012 rows produced');
  expect(longest(text)).toBeLessThanOrEqual(80);
});

describe('renderEvent', () => {
  it('is silent when there is no news', () => {
    expect(
      renderEvent(verdict('payments', 0, [result('drift', 'unknown'), result('volume', 'ok')])),
    ).toBeUndefined();
    expect(renderEvent(quarantine('payments', 0, { action: 'quarantined' }))).toBeUndefined();
  });

  it.each([
    [
      verdict('pay\nments', 1, [
        result('volume', 'warn'),
        result('nulls', 'critical', { column: 'u\u001b[2Jtr' }),
      ]),
      '2024-01-01 00:15 UTC CRITICAL pay ments nulls(utr): nulls is critical | volume: volume is warn',
    ],
    [
      alert('payments', 1),
      '2024-01-01 00:30 UTC OPENED payments freshness: silent for 2h | owner: billing | replay: sentinel replay --day 2024-01-01',
    ],
    [
      alert('payments', 1, { state: 'resolved', resolution: 'cleared' }),
      '2024-01-01 00:30 UTC RESOLVED payments freshness: cleared',
    ],
    [
      quarantine('payments', 1, { offsets: [{ partition: 1, from: '4', to: '9' }] }),
      '2024-01-01 00:15 UTC UNDECODABLE payments why | partition 1 offsets 4-9',
    ],
    [{ type: 'notice', table: 'payments', message: 'topic recreated' }, ' NOTICE payments topic recreated'],
  ])('gives one line (%#)', (event, line) => {
    expect(renderEvent(event).replace(/ +/g, ' ')).toBe(line);
  });
});
