import { describe, expect, it } from 'vitest';
import { Scorer } from '../../../producers/estate/index.ts';
import { alert, result, verdict } from '../../cli/render/events.ts';
import { DAY, estateWith, HOUR, MINUTE } from './decode.ts';

/** The first seed whose plan suits the test. */
function estateWhere(kinds, options, suits) {
  for (let seed = 0; ; seed++) {
    const estate = estateWith(kinds, { ...options, seed });
    if (suits(...estate.ledger.incidents)) return estate;
  }
}

function windowOf({ settings }, timeMs) {
  return Math.floor((timeMs - settings.startMs) / settings.windowMs);
}

/** Plays a checker that judges each window when its grace is over, and fires the listed checks. */
function play(estate, firings = [], tamper = (event) => [event]) {
  const { startMs, windowMs } = estate.settings;
  const scorer = new Scorer(estate);
  const counted = {};
  let index = 0;
  for (const { nowMs } of estate.ticks()) {
    for (; startMs + (index + 1) * windowMs + 5 * MINUTE < nowMs; index++) {
      for (const [table, produced] of Object.entries(estate.ledger.rows)) {
        const checks = firings
          .filter(([name, at]) => name === table && at === index)
          .map(([, , check]) => check);
        const rows = produced - (counted[table] ?? 0);
        counted[table] = produced;
        for (const event of tamper(verdict(table, index, checks, { rows }, windowMs), index))
          scorer.add(event);
      }
    }
  }
  return scorer.finish();
}

const fires = (check, column) => result(check, 'warn', { column });

describe('the tie-out', () => {
  const change = (replace) => (event, index) =>
    event.table === 'payments' && index === 7 ? replace(event) : [event];

  it('holds when every row and window is counted once, under whatever heading', () => {
    const card = play(
      estateWith([]),
      [],
      change((event) => [{ ...event, rows: event.rows - 3, late: 2, badTime: 1 }]),
    );
    expect(card).toMatchObject({
      tableWindows: 384,
      statuses: { OK: 384 },
      falseAlarms: 0,
      timeToDetect: null,
    });
    expect(card.tieOut).toMatchObject({ produced: card.tieOut.rows + 3, late: 2, badTime: 1 });
  });

  it.each([
    ['a row is lost', (event) => [{ ...event, rows: event.rows - 1 }], /payments produced \d+ rows/],
    ['a verdict is lost', () => [], /96 windows but 95 verdicts/],
    ['a verdict is repeated', (event) => [event, { ...event, rows: 0 }], /96 windows but 97 verdicts/],
    ['a status is unknown', (event) => [{ ...event, status: 'FINE' }], /384 table-windows have 383 statuses/],
  ])('refuses a scorecard when %s', (_, replace, message) => {
    expect(() => play(estateWith([]), [], change(replace))).toThrow(
      expect.objectContaining({ code: 'tie-out', message: expect.stringMatching(message) }),
    );
  });
});

describe('an incident', () => {
  it('is caught by its own check and column, and timed by the clock', () => {
    const estate = estateWith(['schema']);
    const [{ table, column, startMs }] = estate.ledger.incidents;
    const firings = [1, 2].map((later) => [table, windowOf(estate, startMs) + later, fires('nulls', column)]);
    expect(play(estate, firings)).toMatchObject({
      caught: 1,
      caughtPastThreshold: 1,
      falseAlarms: 0,
      timeToDetect: { medianMs: 35 * MINUTE + 9000 },
    });
  });

  it('explains no other check, column or time, and is missed when only a trailing window fires', () => {
    const estate = estateWith(['schema']);
    const [{ table, column, startMs, endMs }] = estate.ledger.incidents;
    const [first, after] = [windowOf(estate, startMs), windowOf(estate, endMs)];
    const card = play(estate, [
      [table, first - 1, fires('nulls', column)],
      [table, first, fires('nulls', 'other')],
      [table, first, fires('volume')],
      [table, after + 3, fires('nulls', column)],
      [table, after + 4, fires('nulls', column)],
    ]);
    expect(card).toMatchObject({ injected: 1, caught: 0, missed: 1, pastThreshold: 1, falseAlarms: 4 });
    expect(card.falseAlarmList.map(({ start }) => windowOf(estate, Date.parse(start)))).toEqual([
      first - 1,
      first,
      first,
      after + 4,
    ]);
  });

  it.each([
    ['partial', 'invoices', 'payments', 'orphans', 0],
    ['outage', 'invoices', 'payments', 'orphans', 0],
    ['partial', 'customers', 'payments', 'orphans', 1],
    ['double', 'invoices', 'payments', 'orphans', 1],
    ['double', 'invoices', 'invoices', 'volume', 0],
  ])('%s in %s, then %s %s: %i false alarms and no catch', (kind, hit, table, check, falseAlarms) => {
    const estate = estateWhere([kind], {}, (incident) => incident.table === hit);
    const at = windowOf(estate, estate.ledger.incidents[0].startMs);
    expect(play(estate, [[table, at, fires(check)]])).toMatchObject({ falseAlarms, caught: 0 });
  });

  it.each([
    ['after', true, { caught: 1, falseAlarms: 0 }],
    ['before', false, { caught: 0, falseAlarms: 1 }],
  ])('follows a daily load that lands %s the last deadline', (_, late, expected) => {
    const estate = estateWhere(
      ['double', 'outage'],
      { cadence: 'daily', days: 2 },
      (double, outage, ...next) =>
        double.table === outage.table &&
        outage.landsMs % DAY > 9 * HOUR === late &&
        next.every(({ table }) => table !== double.table),
    );
    const [{ table }] = estate.ledger.incidents;
    expect(play(estate, [[table, 1, fires('duplicates')]])).toMatchObject(expected);
  });
});

it('counts an alert once with its verdict, and ignores the silence after the run', () => {
  const critical = [
    ['payments', 5, result('freshness', 'critical')],
    ['payments', 9, result('freshness', 'critical')],
  ];
  const card = play(estateWith([]), critical, (event, index) => {
    if (event.table !== 'payments') return [event];
    if (index === 5) return [alert('payments', 5), event];
    if (index === 9) return [event, alert('payments', 9), alert('payments', 9, { state: 'resolved' })];
    return index === 95 ? [event, alert('payments', 96), verdict('payments', 96)] : [event];
  });
  expect(card).toMatchObject({ pages: 2, falseAlarms: 2 });
});

it('protects a report once when tables that it reads are quarantined as it runs', () => {
  const card = play(estateWith([]), [], (event, index) => {
    const held = index >= 12 * 4 && index < 15 * 4 && event.table !== 'invoices';
    return [held ? { ...event, status: 'QUARANTINED' } : event];
  });
  expect(card).toMatchObject({ reportRuns: 6, reportRunsProtected: 2 });
  expect(card.reports.filter((report) => report.protected).map(({ name }) => name)).toEqual([
    'Collections worklist',
    'Customer growth',
  ]);
});
