import fc from 'fast-check';
import { DateTime } from 'luxon';
import { describe, expect, it } from 'vitest';
import { epochFromNumber, parseTime } from '../../src/codecs/time-text.ts';
import { Zone } from '../../src/core/time/zone.ts';

const utc = Zone.named('UTC');
const newYork = Zone.named('America/New_York');

describe('parseTime', () => {
  it.each([
    ['2024-03-15T14:30:05Z', '2024-03-15T14:30:05Z'],
    ['2024-03-15 14:30:05', '2024-03-15T18:30:05Z'],
    ['2024-01-15 14:30', '2024-01-15T19:30:00Z'],
    ['2024-03-15', '2024-03-15T04:00:00Z'],
    ['2024-03-15T14:30:05.999999999+05:30', '2024-03-15T09:00:05.999Z'],
    ['2024-03-15 14:30:05,5-0100', '2024-03-15T15:30:05.500Z'],
    ['2024-03-15 14:30:05+02', '2024-03-15T12:30:05Z'],
    ['2024-03-15t14:30:05z', '2024-03-15T14:30:05Z'],
    [' 2024-03-15 14:30:05 UTC ', '2024-03-15T14:30:05Z'],
    ['2024-03-15 14:30:05 +0000 UTC', '2024-03-15T14:30:05Z'],
    ['2024-03-15T14:30:05+01:00[Europe/Paris]', '2024-03-15T13:30:05Z'],
    ['2024-03-15 14:30:05 Europe/Paris', '2024-03-15T13:30:05Z'],
    ['2024-03-15T24:00:00Z', '2024-03-16T00:00:00Z'],
    ['2016-12-31T23:59:60Z', '2016-12-31T23:59:59.999Z'],
    ['2024-11-03 01:30', '2024-11-03T05:30:00Z'],
    ['2024/3/5 4:07', '2024-03-05T09:07:00Z'],
    ['2024-03', '2024-03-01T05:00:00Z'],
    ['2024-W11-5', '2024-03-15T04:00:00Z'],
    ['20240315', '2024-03-15T04:00:00Z'],
    ['20240315143005', '2024-03-15T18:30:05Z'],
    ['20240315T143005Z', '2024-03-15T14:30:05Z'],
    ['1710513005', '2024-03-15T14:30:05Z'],
    ['1710513005.123', '2024-03-15T14:30:05.123Z'],
    ['1710513005123', '2024-03-15T14:30:05.123Z'],
    ['1710513005999999999', '2024-03-15T14:30:05.999Z'],
    ['15/03/2024 14:30', '2024-03-15T18:30:00Z'],
    ['3/15/24 2:30 PM', '2024-03-15T18:30:00Z'],
    ['3/15/2024, 12:30:00 AM', '2024-03-15T04:30:00Z'],
    ['01.02.2024', '2024-02-01T05:00:00Z'],
    ['02/02/2024', '2024-02-02T05:00:00Z'],
    ['15-Mar-24', '2024-03-15T04:00:00Z'],
    ['15MAR2024:14:30:05', '2024-03-15T18:30:05Z'],
    ['March 15th, 2024 at 2:30 p.m.', '2024-03-15T18:30:00Z'],
    ['Fri, 15 Mar 2024 14:30:05 GMT', '2024-03-15T14:30:05Z'],
    ['Fri Mar 15 14:30:05 UTC 2024', '2024-03-15T14:30:05Z'],
    ['Fri Mar 15 2024 14:30:05 GMT+0100 (CET)', '2024-03-15T13:30:05Z'],
    ['15/Mar/2024:14:30:05 +0000', '2024-03-15T14:30:05Z'],
  ])('reads %s', (text, expected) => {
    expect(parseTime(text, newYork)).toBe(Date.parse(expected));
  });

  it.each([
    '',
    'soon',
    '14:30',
    'Mar 15',
    '2023-02-29',
    '2024-13-01',
    '2024-04-31T00:00:00Z',
    '2024-03-15T25:00:00Z',
    '2024-03-15T14:61',
    '2024-03-15T14:30:05+1',
    '2024-03-15 14:30:05 IST',
    '2024-03-15 14:30:05 Nowhere/Town',
    '0000-00-00 00:00:00',
    '20230231',
    '01/02/2024',
    '31/31/2024',
    '24-03-15',
    '1e400',
  ])('refuses "%s"', (text) => {
    expect(parseTime(text, newYork)).toBeNaN();
  });

  it('follows a given date order, and holds to it', () => {
    expect(parseTime('01/02/2024', utc, 'dmy')).toBe(Date.UTC(2024, 1, 1));
    expect(parseTime('01/02/2024', utc, 'mdy')).toBe(Date.UTC(2024, 0, 2));
    expect(parseTime('15/02/2024', utc, 'mdy')).toBeNaN();
  });

  it('agrees with luxon on any ISO time', () => {
    const instant = fc.integer({ min: Date.parse('0001-01-02'), max: Date.parse('9999-12-30') });
    fc.assert(
      fc.property(instant, fc.integer({ min: -720, max: 840 }), (epochMs, minutes) => {
        const text = DateTime.fromMillis(epochMs).toUTC(minutes).toISO();
        expect(parseTime(text, newYork)).toBe(epochMs);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});

describe('epochFromNumber', () => {
  it('tells the unit from the size', () => {
    const units = [1710513005.123, 1710513005123, 1710513005123456, 1710513005123e6 + 4e5];
    expect(units.map(epochFromNumber)).toEqual(units.map(() => 1710513005123));
    expect(epochFromNumber(-86_400)).toBe(-86_400_000);
  });

  it('gives NaN past any date', () => {
    expect([Infinity, Number.NaN, 1e30].map(epochFromNumber)).toEqual([Number.NaN, Number.NaN, Number.NaN]);
  });
});
