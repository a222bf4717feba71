import { describe, expect, it } from 'vitest';
import { StraySurvey } from '../../../src/core/engine/stray-survey.ts';
import { Tally } from '../../../src/core/engine/tally.ts';
import { DAY, GARBAGE, HOUR, MINUTE, Rig, resultOf, START, TOMBSTONE, times } from '../../support/engine.ts';

const at = (time) => Date.parse(`2024-01-01T${time}Z`);
const rowsAt = (count, time) => times(count, () => ({ at: at(time) }));

describe('time', () => {
  it('600 on time and 400 inside the grace: one verdict of 1,000', () => {
    const rig = new Rig({ volume: { expected: 1000 } });
    rig.send([...rowsAt(600, '10:10'), ...rowsAt(1, '10:19:59.999'), ...rowsAt(400, '10:14')]);
    expect(rig.verdicts).toEqual([]);
    rig.send(rowsAt(1, '10:20'));
    expect(rig.verdicts).toMatchObject([{ rows: 1000, late: 0, status: 'OK' }]);
  });

  it('one row a day ahead, then 10 good: 10 counted, 1 flagged', () => {
    const rig = new Rig({}, { nowMs: at('10:10') });
    rig.send([{ at: at('10:05') + DAY }, ...rowsAt(10, '10:05')]);
    rig.closeThrough(at('10:15'));
    expect(rig.verdicts).toMatchObject([{ rows: 10, badTime: 1, late: 0 }]);
    expect(resultOf(rig.verdicts[0], 'readable').count).toBe(1);
  });

  it("is the record's timestamp where there is no time column", () => {
    const rig = new Rig({ time: undefined }, { nowMs: at('10:05') });
    rig.send(times(3));
    rig.closeThrough(at('10:15'));
    expect(rig.verdicts).toMatchObject([{ start: '2024-01-01T10:00:00.000Z', rows: 3 }]);
  });

  it.each([-1, Infinity, -Infinity, 1e18, -1e18])('%d is a bad time, even twice running', (time) => {
    const rig = new Rig();
    rig.send([{ at: time }, { at: time }, ...rowsAt(2, '10:05')]);
    rig.closeThrough(at('10:15'));
    expect(rig.verdicts).toMatchObject([{ rows: 2, badTime: 2 }]);
  });

  it.each([
    ['a row', (rig, toMs) => rig.send([{ at: toMs }, { at: toMs + HOUR / 6 }])],
    ['the clock', (rig, toMs) => rig.closeThrough(toMs)],
  ])('passes over 100,000 empty windows with a notice, when %s moves it', (_, jump) => {
    const rig = new Rig({ window: '1m' });
    rig.window(times(3));
    jump(rig, START + 100_010 * MINUTE);
    expect(rig.verdicts.length).toBeLessThan(10);
    expect(rig.eventsOf('notice')).toMatchObject([{ code: 'gap' }]);
  });

  it('books by a new grace from the first record after a restart', () => {
    const rig = new Rig({}, { nowMs: at('10:00') });
    rig.send(rowsAt(2, '10:00'));
    rig.restart({ grace: '1h' });
    rig.send([{ at: at('10:40') }, { at: at('10:01') }]);
    rig.closeThrough(at('10:45'));
    expect(rig.verdicts.map(({ rows }) => rows)).toEqual([3, 0, 1]);
  });

  it('keeps a first row that is followed by two unlike strays', () => {
    const rig = new Rig();
    rig.send([...rowsAt(1, '10:00'), { at: 0 }, { at: Date.UTC(9999, 0) }, ...rowsAt(2, '10:01')]);
    rig.closeThrough(at('10:15'));
    expect(rig.verdicts).toMatchObject([
      { rows: 0, badTime: 2 },
      { rows: 3, badTime: 0 },
    ]);
  });

  it('rules on a stray whose neighbour has lost its time to a new time column', () => {
    const rig = new Rig();
    rig.send([...rowsAt(2, '10:00'), { at: 0 }, { at: Date.UTC(1990, 0) }]);
    rig.restart({ time: 'shipped' });
    rig.closeThrough(at('10:15'));
    expect(rig.verdicts).toMatchObject([{ rows: 0, badTime: 2 }, { rows: 2 }]);
  });
});

describe('a file', () => {
  it('keeps a row that is far from its neighbours but near the rest, and rejects a real stray', () => {
    const years = [2020, 2020, 2023, 2020, 1970, 2022, 2022];
    const survey = new StraySurvey(0);
    const read = () => {
      const onBooked = (booked) => survey.note(booked, START);
      const rig = new Rig({ window: '1mo' }, { source: 'file', onBooked, trusts: (ms) => survey.trusts(ms) });
      rig.send(years.map((year) => ({ at: Date.UTC(year, 0, 15) })));
      rig.closeThrough(START);
      return rig.verdicts.reduce((sum, { badTime }) => sum + badTime, 0);
    };
    expect(read()).toBe(2);
    expect(survey.widen()).toBe(true);
    expect(read()).toBe(1);
    expect(survey.widen()).toBe(false);
  });
});

describe('a static table', () => {
  it('has one verdict, which a revision replaces', () => {
    const rig = new Rig({ static: true, time: undefined, key: 'id' });
    const tally = new Tally();
    for (const [revision, ids] of [[1, 2, 3], [3]].entries()) {
      rig.send(ids.map((id) => ({ id })));
      rig.events.push(...rig.engine.revise(revision, false).events);
    }
    for (const event of rig.events) tally.add(event);
    expect(rig.verdicts.map((verdict) => resultOf(verdict, 'duplicates').count)).toEqual([0, 1]);
    expect(tally.summary(['orders'])).toMatchObject({
      critical: true,
      tables: [{ windows: 1, rows: 4, read: 4 }],
    });
  });
});

describe('the tie-out', () => {
  it('counts records that wait for a window or a neighbour', () => {
    const rig = new Rig();
    rig.send([GARBAGE, ...rowsAt(2, '10:00'), TOMBSTONE, ...rowsAt(1, '10:30'), { at: 0 }]);
    expect(rig.engine.tieOut()).toEqual({ read: 6, pending: 2 });
  });

  it("leaves out records past a replay's end, those before the first time too", () => {
    const rig = new Rig({}, { untilMs: at('10:00') });
    rig.send([GARBAGE, ...rowsAt(2, '10:30')]);
    expect(rig.engine.tieOut()).toEqual({ read: 0, pending: 0 });
  });

  it('refuses when a record has gone missing', () => {
    const rig = new Rig();
    rig.send(rowsAt(2, '10:00'));
    rig.engine.windows.all()[0].counts.rows--;
    expect(() => rig.engine.tieOut()).toThrow(expect.objectContaining({ code: 'tie-out' }));
  });
});

it('refuses more open windows than it can hold, and says what to set', () => {
  const rig = new Rig(
    { window: '1s', volume: false, freshness: false, schemaChanges: false },
    { source: 'file' },
  );
  rig.append(Array.from({ length: 500_001 }, (_, second) => ({ at: at('10:00') + second * 1000 })));
  expect(() => rig.read()).toThrow(/over 500000 open windows.*"window"/);
});
