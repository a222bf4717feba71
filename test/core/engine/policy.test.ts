import { describe, expect, it } from 'vitest';
import { GARBAGE, HOUR, Rig, resultOf, START, times } from '../../support/engine.ts';

const SETTINGS = { key: 'id', duplicates: { within: 0 }, volume: false, freshness: false, owner: 'billing' };
const keyed = (surplus) => times(1000, (row) => ({ id: row < surplus ? 999 : row, email: 'a' }));
/** One letter a window. */
const WINDOWS = {
  '.': keyed(0),
  w: keyed(5),
  C: keyed(50),
  g: [...keyed(0), GARBAGE],
  G: [...keyed(0), ...times(50, () => GARBAGE)],
  '?': [],
};
const LETTERS = { OK: '.', WARN: 'w', CRITICAL: 'C', QUARANTINED: 'q' };

function play(rig, script) {
  let statuses = '';
  for (const letter of script) {
    if (letter === '|') rig.restart();
    statuses += letter === '|' ? letter : LETTERS[rig.window(WINDOWS[letter]).status];
  }
  return statuses;
}
const alertStates = (rig) => rig.eventsOf('alert').map(({ state }) => state);

describe('status', () => {
  it.each([
    ['one warning stays a warning', '.w..', '.w..', []],
    ['two warnings running escalate', '.ww', '.wC', ['opened']],
    ['so do two in three windows', 'w.w', 'w.C', ['opened']],
    ['two in four do not', 'w..w', 'w..w', []],
    ['a restart forgets no warning', 'w|.|w', 'w|.|C', ['opened']],
    ['unreadable records never escalate', 'gggg', 'wwww', []],
    ['warnings of two checks do not add up', 'gwg', 'www', []],
    ['four healthy windows end a quarantine', 'C.....', 'Cqqq..', ['opened', 'resolved']],
    ['a warning starts the count again', 'C...w....', 'Cqqqqqqq.', ['opened', 'resolved']],
    ['a window that says nothing is not healthy', 'C?????', 'Cqqqqq', ['opened']],
    ["another check's warning does not hold a table", 'Cgggg', 'Cqqqw', ['opened', 'resolved']],
    [
      'each check that fired must recover',
      'C.G....',
      'CqCqqq.',
      ['opened', 'opened', 'resolved', 'resolved'],
    ],
    ['a relapse is a new incident', 'C....C', 'Cqqq.C', ['opened', 'resolved', 'opened']],
    [
      '8 bad windows and a restart are one incident',
      'CCCC|CCCC..|..',
      'CCCC|CCCCqq|q.',
      ['opened', 'resolved'],
    ],
  ])('%s', (_, script, statuses, alerts) => {
    const rig = new Rig(SETTINGS);
    expect(play(rig, script)).toBe(statuses);
    expect(alertStates(rig)).toEqual(alerts);
    expect(new Set(rig.events.map(({ id }) => id)).size).toBe(rig.events.length);
  });

  it.each([
    [1, 'C.........'],
    [6, 'Cqqqqq....'],
    ['never', 'Cqqqqqqqqq'],
  ])('follows clearAfter: %s', (clearAfter, statuses) => {
    expect(play(new Rig({ ...SETTINGS, clearAfter }), 'C.........')).toBe(statuses);
  });

  it.each([
    [1, 'ok'],
    [2, 'warn'],
    [10, 'warn'],
    [11, 'critical'],
  ])('takes thresholds as strict: %i duplicates in 1,000 rows is %s', (surplus, outcome) => {
    expect(resultOf(new Rig(SETTINGS).window(keyed(surplus)), 'duplicates').outcome).toBe(outcome);
  });

  it('does not escalate one silence for warning in two windows', () => {
    const rig = new Rig({ window: '15m', volume: false, freshness: { warn: '20m', critical: '2h' } });
    const statuses = [10, 0, 0, 0].map((rows) => rig.window(times(rows)).status);
    expect(statuses).toEqual(['OK', 'OK', 'WARN', 'WARN']);
  });

  it('does not escalate a pooled warning on the rows that it already rested on', () => {
    const rig = new Rig({ nulls: { email: '10%' }, volume: false, freshness: false });
    const window = (nulls) => rig.window(times(10, (row) => ({ email: row < nulls ? null : 'a' }))).status;
    times(200, (at) => window([1, 0, 2, 1][at % 4]));
    const statuses = times(200, () => window(2));
    const first = statuses.indexOf('WARN');
    expect(first).toBeGreaterThan(1);
    expect(statuses.slice(0, first + 2)).not.toContain('CRITICAL');
  });
});

describe('events', () => {
  it('quote the bad window, also in the resolve', () => {
    const rig = new Rig(SETTINGS);
    play(rig, '.C....');
    const { start, end } = rig.verdicts[1];
    const [opened, resolved] = rig.eventsOf('alert');
    const quote = {
      table: 'orders',
      owner: 'billing',
      check: 'duplicates',
      value: 0.05,
      reference: 0,
      start,
      end,
    };
    const offsets = [{ partition: 0, from: '1000', to: '1999' }];
    expect(opened).toMatchObject({ ...quote, offsets, severity: 'S2', replay: `replay ${start} ${end}` });
    expect(resolved).toMatchObject({ ...quote, offsets, incident: opened.incident, at: rig.verdicts[5].end });
    expect(rig.eventsOf('quarantine')).toMatchObject([
      { action: 'quarantined', start, offsets, incidents: [opened.incident] },
      { action: 'cleared' },
    ]);
  });

  it('give the offsets of undecodable records', () => {
    const rig = new Rig(SETTINGS);
    play(rig, 'g');
    expect(rig.eventsOf('quarantine')).toMatchObject([
      { action: 'undecodable', offsets: [{ from: '1000', to: '1000' }], records: [{ offset: '1000' }] },
    ]);
  });

  it('resolve an incident whose check has left the contract', () => {
    const rig = new Rig({ ...SETTINGS, clearAfter: 'never' });
    play(rig, 'C');
    rig.restart({ duplicates: false });
    expect(play(rig, '.')).toBe('.');
    expect(alertStates(rig)).toEqual(['opened', 'resolved']);
  });
});

describe('clearing by hand', () => {
  const clearing = { kind: 'clear', id: '1', atMs: START + HOUR, who: 'on-call', why: 'reloaded' };

  it('ends the quarantine once, and says who and why', () => {
    const rig = new Rig({ ...SETTINGS, clearAfter: 'never' });
    play(rig, 'C..');
    expect(rig.engine.interject(clearing, false)).toMatchObject([
      { type: 'alert', state: 'resolved', resolution: expect.stringMatching(/on-call.*reloaded/) },
      { type: 'quarantine', action: 'cleared' },
    ]);
    expect(rig.engine.interject(clearing, false)).toEqual([]);
    expect(play(rig, '|.C')).toBe('|.C');
  });

  it('leaves open an incident that the person had not seen', () => {
    const rig = new Rig({ ...SETTINGS, clearAfter: 'never' });
    play(rig, 'CG');
    const incidents = [rig.eventsOf('alert')[0].incident];
    expect(rig.engine.interject({ ...clearing, incidents }, false)).toMatchObject([{ check: 'duplicates' }]);
    expect(play(rig, '.')).toBe('q');
  });
});
