import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { describe, expect, it } from 'vitest';
import { Report } from '../../../src/cli/render/index.ts';
import { alert, quarantine, result, verdict } from './events.ts';

function render(events, options = {}) {
  const report = new Report();
  for (const event of events) report.add(event);
  return report.render({ width: 80, color: false, ...options });
}

function* windows(count, outcomeAt, table = 'flights') {
  for (let at = 0; at < count; at++) yield verdict(table, at, [result('volume', outcomeAt(at))]);
}

const chartRow = (text, table = 'flights') =>
  text.match(new RegExp(`^ {2}${table} +([·wWq▁▃▅█ ]+)$`, 'm'))[1];
const firedRows = (text) => text.split('\n').filter((line) => /^ {2}(WARN|CRITICAL) /.test(line));
const STATIC = { static: true, start: new Date(0).toISOString(), end: new Date(0).toISOString() };

describe('what fired', () => {
  it('folds consecutive windows under the worst reason, CRITICAL first', () => {
    const nulls = (outcome, value) => [
      result('nulls', outcome, { column: 'utr', value, reason: `at ${value}` }),
    ];
    const outcomes = [
      ['warn', 1],
      ['ok', 0],
      ['warn', 9],
      ['critical', 5],
      ['critical', 7],
      ['critical', 6],
    ];
    const text = render(
      outcomes.map(([outcome, value], at) => verdict('payments', at, nulls(outcome, value))),
      { width: 120 },
    );
    expect(firedRows(text)).toEqual([
      '  CRITICAL  payments  nulls(utr)  2024-01-01 00:30        4  at 7',
      '  WARN      payments  nulls(utr)  2024-01-01 00:00        1  at 1',
    ]);
  });

  it('keeps the most severe of many runs, and counts the rest', () => {
    const text = render(
      windows(2000, (at) =>
        at >= 1000 && at < 1009 ? 'critical' : at % 2 ? 'ok' : at < 40 ? 'critical' : 'warn',
      ),
    );
    expect(firedRows(text)).toHaveLength(12);
    expect(firedRows(text)[0]).toMatch(/2024-01-11 10:00 +9$/);
    expect(text).toContain('and 984 more, 9 of them CRITICAL');
  });

  it('shows an alert whose window has no verdict yet, and only once when it has', () => {
    expect(render([alert('payments', 3)])).toContain('silent for 2h');
    const judged = verdict('payments', 3, [result('freshness', 'critical')]);
    expect(firedRows(render([alert('payments', 3), judged]))).toHaveLength(1);
    expect(firedRows(render([judged, alert('payments', 3)]))).toHaveLength(1);
  });

  it('tells a quiet run from an empty one', () => {
    expect(render([])).toBe('No window was judged.');
    expect(render(windows(3, () => 'ok'))).toMatch(/^Nothing fired\./);
  });
});

it('lists only the checks that never left unknown', () => {
  const drift = result('drift', 'unknown', { column: 'amount', reason: 'no reference' });
  const text = render(
    ['unknown', 'ok', 'unknown'].map((outcome, at) =>
      verdict('payments', at, [drift, result('volume', outcome)]),
    ),
  );
  expect(text).toMatch(/Never judged.*\n.*\n +payments +drift\(amount\) +no reference\n\n/);
});

it('gives undecodable records with their offsets, and notices', () => {
  const text = render([
    verdict('payments', 0, [], { undecodable: 7 }),
    quarantine('payments', 0, {
      records: [{ partition: 2, offset: '9007199254740993', reason: 'truncated' }],
    }),
    { type: 'notice', table: 'payments', message: 'offsets 0-9 were lost to retention' },
  ]);
  expect(text).toContain('payments: 7 records');
  expect(text).toContain('partition 2 offset 9007199254740993: truncated');
  expect(text).toContain('payments: offsets 0-9 were lost to retention');
});

describe('the fever chart', () => {
  it('tells one bad window from a bad day in a year, and puts each in its week', () => {
    const badDay = (at) => Math.floor(at / 96) === 200;
    const text = render(windows(365 * 96, (at) => (at === 71 * 96 || badDay(at) ? 'critical' : 'ok')));
    expect(text).toContain('2024-01-01 00:00 to 2024-12-31 00:00 UTC, 6d a column');
    expect(chartRow(text)).toBe(`${'·'.repeat(11)}▁${'·'.repeat(21)}▅${'·'.repeat(27)}`);
    expect(text).toMatch(/2024 +Feb +Mar .* Dec\n/);
  });

  it('stretches a daily window over its columns, and leaves time without windows blank', () => {
    const day = (table, at, status) => verdict(table, at, [], { status }, 86_400_000);
    const text = render([day('a', 0, 'WARN'), day('a', 1, 'QUARANTINED'), day('b', 1, 'CRITICAL')]);
    expect(text).toContain(
      `  a  ${'W'.repeat(24)}${'q'.repeat(24)}\n  b  ${' '.repeat(24)}${'█'.repeat(24)}\n`,
    );
  });

  it('keeps a static table off the axis, at its last revision', () => {
    const planes = (outcome, revision) =>
      verdict('planes', 0, [result('duplicates', outcome)], { ...STATIC, revision });
    const text = render([planes('critical', 0), ...windows(4, () => 'ok'), planes('warn', 1)]);
    expect(text).not.toContain('1970');
    expect(firedRows(text)).toEqual([expect.stringMatching(/WARN +planes +duplicates +static/)]);
    expect(text).toMatch(/Static tables\n +planes WARN/);
  });
});

it('fits the width and passes on no control character, whatever the text; colour adds nothing else', () => {
  const pieces = fc.constantFrom(
    '\u001b[2J',
    '\u009b',
    '\u0007',
    '\n',
    '\u202e',
    '表',
    '🙂',
    ' ',
    'x'.repeat(70),
    'word',
  );
  const text = fc.array(pieces, { maxLength: 12 }).map((parts) => parts.join(''));
  const property = fc.property(
    text,
    text,
    fc.integer({ min: 80, max: 200 }),
    fc.nat(1e6),
    (name, reason, width, later) => {
      const checks = [
        result('nulls', 'critical', { column: name, reason }),
        result(name, 'unknown', { reason }),
      ];
      const events = [
        verdict(name, 0, checks, { undecodable: 1 }),
        verdict(name, later, checks),
        verdict(`${name}s`, 0, [], STATIC),
        quarantine(name, 0, { reason }),
        { type: 'notice', table: name, message: reason },
      ];
      const plain = render(events, { width });
      for (const line of plain.split('\n')) {
        expect(stringWidth(line)).toBeLessThanOrEqual(width);
        expect(line).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
      }
      const colored = render(events, { width, color: true });
      const ink = (output) => output.replace(/\s/g, '');
      expect(colored).toContain('\u001b[31m');
      expect(ink(stripVTControlCharacters(colored))).toBe(ink(plain));
    },
  );
  fc.assert(property, { seed: 7, numRuns: 60 });
});
