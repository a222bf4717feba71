import { describe, expect, it } from 'vitest';
import { formatDuration, parseDuration } from '../../../src/core/time/duration.ts';
import { createGrid } from '../../../src/core/time/grid.ts';
import { Zone } from '../../../src/core/time/zone.ts';
import { DAY, HOUR, MINUTE, times } from '../../support/engine.ts';

const CLOCK_CHANGES = [
  ['America/New_York', '2024-03-10', 'forward'],
  ['America/New_York', '2024-11-03', 'back'],
  ['America/Sao_Paulo', '2017-10-15', 'forward over midnight'],
  ['America/Havana', '2023-11-05', 'back to midnight'],
  ['America/St_Johns', '2010-11-07', 'back into the day before'],
  ['America/St_Johns', '2009-11-01', 'back into the month before'],
  ['Australia/Lord_Howe', '2024-04-07', 'back half an hour'],
  ['Pacific/Apia', '2011-12-30', 'forward a whole day'],
  ['Europe/London', '1968-02-18', 'forward before the epoch'],
];
const STEP = 15 * MINUTE;

describe.each(CLOCK_CHANGES)('%s on %s, where clocks go %s', (timeZone, date) => {
  const zone = Zone.named(timeZone);
  const format = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  const instants = times((6 * DAY) / STEP, (step) => Date.parse(date) - 3 * DAY + step * STEP);
  const walls = instants.map((instant) => Date.parse(`${format.format(instant).replace(' ', 'T')}Z`));

  it('reads the clock as the platform does', () => {
    expect(instants.map((instant) => zone.toWall(instant))).toEqual(walls);
  });

  it('takes a repeated time at its first, and moves a skipped one on by the gap', () => {
    for (let wall = walls[0]; wall < walls.at(-1); wall += STEP) {
      const first = walls.indexOf(wall);
      const before = walls.findLastIndex((each) => each < wall);
      expect(zone.toEpoch(wall)).toBe(first >= 0 ? instants[first] : instants[before] + wall - walls[before]);
    }
  });

  it.each([{ ms: DAY }, { ms: 2 * DAY }, { months: 1 }])(
    'puts each instant inside its window of %o',
    (size) => {
      const grid = createGrid(size, zone);
      const outside = instants
        .flatMap((instant) => [instant - 1, instant])
        .filter((ms) => ms < grid.startOf(grid.indexOf(ms)) || ms >= grid.startOf(grid.indexOf(ms) + 1));
      expect(outside).toEqual([]);
    },
  );
});

describe('durations', () => {
  it.each([
    ['15m', 15 * MINUTE, '15m'],
    ['1.5h', 90 * MINUTE, '1h 30m'],
    ['1h 30m', 90 * MINUTE, '1h 30m'],
    ['2d3h4m', 2 * DAY + 3 * HOUR + 4 * MINUTE, '2d 3h'],
    ['250ms', 250, '250ms'],
    ['0s', 0, '0s'],
  ])('%s is %i ms, shown as %s', (text, ms, shown) => {
    expect(parseDuration(text)).toBe(ms);
    expect(formatDuration(ms)).toBe(shown);
  });

  it.each(['', '15', 'm', '-5m', '1mo', '1M', '5 minutes', '1,5h'])('"%s" is none', (text) => {
    expect(parseDuration(text)).toBeUndefined();
  });
});
