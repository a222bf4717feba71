import { describe, expect, it } from 'vitest';
import { DAY, GARBAGE, HOUR, MINUTE, Rig, resultOf, START, times } from '../../support/engine.ts';

const at = (time, day = 0) => Date.parse(`2024-01-01T${time}Z`) + day * DAY;
const sum = (rig, kind) => rig.verdicts.reduce((total, verdict) => total + verdict[kind], 0);
const live = (settings = {}, options = {}) => new Rig(settings, { nowMs: at('09:00'), ...options });

/** A row a minute, each stamped with the clock. */
function flow(rig, untilMs, valueAt = (nowMs) => ({ at: nowMs })) {
  while (rig.nowMs < untilMs) {
    rig.waitUntil(rig.nowMs + MINUTE);
    rig.send([valueAt(rig.nowMs)]);
  }
}

describe('partitions', () => {
  it('3 partitions, data on one: windows close', () => {
    const rig = live({}, { partitions: 3 });
    flow(rig, at('09:19'));
    expect(rig.verdicts).toEqual([]);
    flow(rig, at('09:51'));
    expect(rig.verdicts.map(({ rows }) => rows)).toEqual([14, 15, 15]);
  });

  it('a quiet one holds back the others for the grace, and no longer', () => {
    const rig = live({}, { partitions: 2 });
    rig.send(
      times(3, () => ({ at: at('08:00') })),
      1,
    );
    rig.send([{ at: at('08:01') }, { at: at('09:00') }], 0);
    flow(rig, at('09:04'));
    expect(rig.verdicts).toEqual([]);
    flow(rig, at('09:05'));
    expect(rig.verdicts[0].rows).toBe(4);
  });

  it('one that usually pauses for longer than the grace is waited for', () => {
    const rig = live({}, { partitions: 2 });
    const upload = () =>
      rig.send(
        times(40, (row) => ({ at: rig.nowMs - (40 - row) * MINUTE })),
        1,
      );
    for (let uploads = 0; uploads < 8; uploads++) {
      upload();
      flow(rig, rig.nowMs + 39 * MINUTE + (uploads < 2 ? MINUTE : 0));
    }
    const settled = rig.verdicts.filter(({ start }) => Date.parse(start) >= at('10:15'));
    expect(settled.length).toBeGreaterThan(10);
    expect(settled.filter(({ late }) => late > 0)).toEqual([]);
  });

  it('an unread backlog is never idle, however long it waits', () => {
    const rig = live({}, { partitions: 2 });
    rig.append(
      times(120, (row) => ({ at: at('09:00') + row * MINUTE })),
      1,
    );
    flow(rig, at('11:00'));
    expect(rig.verdicts).toEqual([]);
    rig.read(1);
    rig.waitUntil(at('11:30'));
    expect([sum(rig, 'rows'), sum(rig, 'late')]).toEqual([240, 0]);
  });
});

describe('an idle table', () => {
  it('last row 10:07, then nothing: closes by the clock, and freshness fires', () => {
    const rig = live();
    flow(rig, at('10:07'));
    rig.waitUntil(at('10:19'));
    expect(rig.engine.closedThroughMs).toBe(at('10:00'));
    rig.waitUntil(at('10:20'));
    expect(rig.verdicts.at(-1)).toMatchObject({ end: '2024-01-01T10:15:00.000Z', rows: 8 });
    rig.waitUntil(at('12:05'));
    expect(rig.engine.closedThroughMs).toBe(at('12:00'));
    expect(rig.eventsOf('alert')).toMatchObject([{ check: 'freshness', state: 'opened' }]);
  });

  it("moves on from its last row at the clock's pace, not to today", () => {
    const rig = live({}, { nowMs: at('09:00', 300) });
    rig.send(times(3, () => ({ at: at('10:07') })));
    rig.waitUntil(at('10:00', 300));
    expect(rig.engine.closedThroughMs).toBe(at('11:00'));
    rig.restart();
    rig.waitUntil(at('11:00', 300));
    expect(rig.engine.closedThroughMs).toBe(at('12:00'));
    expect(sum(rig, 'rows')).toBe(3);
  });

  it('waits for a printed idle time', () => {
    const rig = live({ idle: '2h' });
    flow(rig, at('09:07'));
    rig.waitUntil(at('11:06'));
    expect(rig.verdicts).toEqual([]);
    rig.waitUntil(at('11:07'));
    expect(rig.engine.closedThroughMs).toBe(at('11:00'));
  });

  it('fires freshness without waiting for a close', () => {
    const rig = live({ window: '1d', freshness: { warn: '30m', critical: '1h' } });
    flow(rig, at('10:00'));
    rig.waitUntil(at('11:00'));
    expect(rig.events).toEqual([]);
    rig.waitUntil(at('11:10'));
    expect(rig.eventsOf('alert')).toMatchObject([{ check: 'freshness', state: 'opened' }]);
    rig.waitUntil(at('20:00'));
    expect(rig.events.map(({ type }) => type)).toEqual(['alert', 'quarantine']);
  });

  it('has one incident for one silence, though healthy windows from before it close later', () => {
    const rig = live({ clearAfter: 1, volume: false, freshness: { warn: '30m', critical: '1h' } });
    flow(rig, at('10:07'));
    const silence = { kind: 'silence', atMs: at('11:30'), sinceMs: at('10:07'), untilMs: at('11:25') };
    rig.events.push(...rig.engine.interject(silence, false));
    rig.nowMs = at('12:00');
    flow(rig, at('13:00'));
    expect(rig.eventsOf('alert').map(({ state }) => state)).toEqual(['opened', 'resolved']);
  });

  it('does not cut off an hourly uploader, but notices when it stops', () => {
    const rig = live({}, { nowMs: at('08:00') });
    const upload = (hour) =>
      rig.append(times(60, (row) => ({ at: START + (hour - 1) * HOUR + row * MINUTE })));
    for (const hour of [6, 7, 8]) {
      rig.nowMs = START + hour * HOUR;
      upload(hour);
    }
    rig.read();
    for (const [after, lateness] of [0, 4, 1, 20, 0, 7].entries()) {
      rig.waitUntil(START + (9 + after) * HOUR + lateness * MINUTE);
      upload(9 + after);
      rig.read();
    }
    expect(new Set(rig.verdicts.map(({ rows, late }) => `${rows} ${late}`))).toEqual(new Set(['15 0']));
    expect(rig.eventsOf('alert')).toEqual([]);
    rig.waitUntil(rig.nowMs + 4 * HOUR);
    expect(sum(rig, 'rows')).toBe(9 * 60);
    expect(rig.eventsOf('alert')).toMatchObject([{ check: 'freshness' }]);
  });

  it.each([
    ['turns', '10:00'],
    ['starts', '09:00'],
  ])('is judged when its feed %s wholly undecodable', (_, from) => {
    const rig = live();
    flow(rig, at(from));
    flow(rig, at('11:00'), () => GARBAGE);
    expect(sum(rig, 'undecodable')).toBeGreaterThan(40);
    expect(rig.eventsOf('alert').map(({ check }) => check)).toContain('readable');
    rig.waitUntil(at('11:30'));
    expect(sum(rig, 'rows') + sum(rig, 'undecodable')).toBe(120);
  });
});

describe('a time that is over a year from the last', () => {
  const slowly = (rig, count) => {
    for (let row = 0; row < count; row++) {
      rig.send([{ at: rig.nowMs }]);
      rig.waitUntil(rig.nowMs + 10 * MINUTE);
    }
  };

  it('does not hold up its partition for want of a next row', () => {
    const rig = live();
    flow(rig, at('09:07'));
    rig.send([{ at: 0 }]);
    rig.waitUntil(at('09:30'));
    expect(rig.verdicts).toMatchObject([{ rows: 7, badTime: 1 }]);
  });

  it('is believed once the next row agrees, however slowly they come', () => {
    const rig = live({ window: '1mo' }, { nowMs: at('09:00', 800) });
    rig.send(times(3, () => ({ at: START })));
    slowly(rig, 5);
    rig.closer.finish(Infinity);
    rig.closeReady();
    expect([sum(rig, 'rows'), sum(rig, 'badTime')]).toEqual([7, 1]);
  });
});

describe('a scheduled table', () => {
  const load = (rig, day) => rig.send(times(50, () => ({ at: at('00:00', day) })));
  function afterFirstDay() {
    const settings = { window: '1d', freshness: { warn: '07:00', critical: '09:00' } };
    const rig = live(settings, { nowMs: at('05:45') });
    load(rig, 0);
    rig.waitUntil(at('05:00', 1));
    return rig;
  }

  it('closes once its load has landed and gone quiet', () => {
    const rig = afterFirstDay();
    for (const time of ['05:45', '05:49', '05:53']) {
      rig.waitUntil(at(time, 1));
      load(rig, 1);
    }
    rig.waitUntil(at('05:57', 1));
    expect(rig.verdicts).toHaveLength(1);
    rig.waitUntil(at('05:58', 1));
    expect(rig.verdicts).toMatchObject([{ rows: 50 }, { rows: 150, late: 0 }]);
  });

  it.each([
    ['07:00', 'ok', 0],
    ['07:01', 'warn', 1],
    ['08:58', 'warn', 1],
  ])('a load at %s is %s', (time, outcome, notices) => {
    const rig = afterFirstDay();
    rig.waitUntil(at(time, 1));
    expect(rig.eventsOf('notice')).toHaveLength(notices);
    load(rig, 1);
    rig.waitUntil(at('12:00', 1));
    expect(rig.verdicts).toMatchObject([{}, { rows: 50 }]);
    expect(resultOf(rig.verdicts[1], 'freshness').outcome).toBe(outcome);
  });

  it('closes at its last deadline without the load, which is then late', () => {
    const rig = afterFirstDay();
    rig.waitUntil(at('08:59', 1));
    expect(rig.verdicts).toHaveLength(1);
    rig.waitUntil(at('09:01', 1));
    expect(rig.verdicts[1]).toMatchObject({ rows: 0, status: 'CRITICAL' });
    expect(rig.eventsOf('alert')).toMatchObject([{ check: 'freshness' }]);
    load(rig, 1);
    rig.waitUntil(at('05:45', 2));
    load(rig, 2);
    rig.waitUntil(at('06:00', 2));
    expect(rig.verdicts[2]).toMatchObject({ rows: 50, late: 50 });
  });
});

describe('reading to the end', () => {
  it.each([
    ['10:19', '10:00'],
    ['10:20', '10:15'],
    ['23:00', '10:15'],
  ])('at %s closes through %s when the last row is at 10:07', (now, through) => {
    const rig = live({}, { nowMs: at(now) });
    rig.send([{ at: at('09:50') }, { at: at('10:07') }]);
    rig.closer.finish(rig.nowMs);
    rig.closeReady();
    expect(rig.engine.closedThroughMs).toBe(at(through));
  });
});
