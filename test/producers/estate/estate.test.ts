import { createHash } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { buildContract } from '../../../src/core/contract/contract.ts';
import { DAY, decode, during, estateWith, HOUR, MINUTE, psi, share } from './decode.ts';

describe.each(['stream', 'daily'] as const)('a healthy estate in the %s cadence', (cadence) => {
  const estate = estateWith([], { cadence, days: 2, partitions: 3, arrearsScale: 0.08 });
  const { tables, ticks } = decode(estate);
  const { startMs, endMs } = estate.settings;

  it('has the printed volumes, inside the run, and counts them', () => {
    const printed = { customers: 2000, invoices: 45_000, payments: 30_000, arrears_snapshot: 68_000 };
    for (const [table, perDay] of Object.entries(printed)) {
      const noise = cadence === 'stream' ? 4 / Math.sqrt(perDay) : 0.001;
      const days = [startMs, startMs + DAY].map((ms) =>
        during(tables[table], { startMs: ms, endMs: ms + DAY }),
      );
      for (const day of days) expect(Math.abs(day.length / perDay - 1)).toBeLessThan(0.03 + noise);
      expect(days[0].length + days[1].length).toBe(tables[table].length);
      expect(estate.ledger.rows[table]).toBe(tables[table].length);
      const expected = [estate.contract.tables[table].volume.expected].flat();
      expect(expected.reduce((sum, rows) => sum + rows) / perDay).toBeCloseTo(1, 2);
    }
  });

  it('keeps to the null rates and drift references of its contract', () => {
    for (const [table, { nulls, drift = {} }] of Object.entries(estate.contract.tables)) {
      const rows = tables[table].map(({ row }) => row);
      for (const [column, printed] of Object.entries(nulls)) {
        const rate = Number.parseFloat(printed) / 100;
        const seen = share(rows, (row) => row[column] === null);
        expect(Math.abs(seen - rate)).toBeLessThanOrEqual(4 * Math.sqrt(rate / rows.length));
      }
      for (const [column, reference] of Object.entries(drift)) {
        const values = rows.map((row) => row[column]);
        expect(psi(values, reference)).toBeLessThan(0.002);
      }
    }
  });

  it('never repeats a key, and spreads rows over the partitions', () => {
    for (const rows of Object.values(tables)) {
      expect(new Set(rows.map(({ id }) => id)).size).toBe(rows.length);
      expect(new Set(rows.map(({ partition }) => partition)).size).toBe(3);
    }
  });

  it('pays only invoices that were issued before, some of them on earlier days', () => {
    const invoices = new Map(tables.invoices.map((invoice) => [invoice.id, invoice]));
    const pairs = tables.payments
      .filter(({ row }) => row.invoice_id !== null)
      .map((payment) => [payment, invoices.get(payment.row.invoice_id)]);
    expect(share(pairs, ([payment, invoice]) => invoice?.eventMs <= payment.eventMs)).toBe(1);
    expect(share(pairs, ([payment, invoice]) => payment.eventMs - invoice.eventMs > HOUR)).toBeGreaterThan(
      0.1,
    );
    const slackMs = cadence === 'daily' ? HOUR : 0;
    expect(share(pairs, ([payment, invoice]) => invoice.arrivalMs <= payment.arrivalMs + slackMs)).toBe(1);
  });

  it('ticks forwards, with what arrived since the tick before', () => {
    let beforeMs = startMs - 1;
    for (const { nowMs, rows, arrivals } of ticks) {
      expect(nowMs).toBeGreaterThan(beforeMs);
      expect(arrivals.filter((ms) => ms > beforeMs && ms <= nowMs)).toHaveLength(rows);
      beforeMs = nowMs;
    }
    expect(beforeMs).toBe(endMs + 5 * MINUTE + (cadence === 'daily' ? 1000 : 9000));
  });

  if (cadence === 'stream') {
    it('has a daily rhythm, and disorder inside the grace', () => {
      const rows = tables.invoices.filter(({ partition }) => partition === 0);
      expect(
        share(rows, ({ eventMs, arrivalMs }) => arrivalMs > eventMs && arrivalMs < eventMs + 5 * MINUTE),
      ).toBe(1);
      expect(rows.some((row, at) => at > 0 && row.arrivalMs < rows[at - 1].arrivalMs)).toBe(false);
      expect(share(rows, (row, at) => at > 0 && row.eventMs < rows[at - 1].eventMs)).toBeGreaterThan(0.01);
      const inHour = (hour) =>
        during(rows, { startMs: startMs + hour * HOUR, endMs: startMs + (hour + 1) * HOUR });
      expect(inHour(13).length).toBeGreaterThan(3 * inHour(1).length);
      expect(ticks.map(({ nowMs }) => nowMs % (15 * MINUTE))).toEqual(
        Array.from({ length: 383 }, (_, at) => (at % 2 ? 10 : 5) * MINUTE + 9000),
      );
    });
  }

  if (cadence === 'daily') {
    it('lands around 05:45, with a tick after each grace and deadline', () => {
      const moments = ticks.map(({ nowMs }) => nowMs);
      for (const rows of Object.values(tables)) {
        expect(share(rows, ({ arrivalMs }) => Math.abs((arrivalMs % DAY) - 5.75 * HOUR) <= 30 * MINUTE)).toBe(
          1,
        );
        expect(
          share(rows, ({ eventMs, arrivalMs }) => eventMs <= arrivalMs && arrivalMs - eventMs < 7 * HOUR),
        ).toBe(1);
        expect(moments).toContain(rows.at(-1).arrivalMs + 5 * MINUTE + 1000);
      }
      expect(moments).toEqual(expect.arrayContaining([7, 9].map((hour) => startMs + hour * HOUR + 1000)));
    });
  }
});

it('has owners clear three mornings in four, before any load lands', () => {
  const rounds = [];
  for (const { nowMs, clears } of estateWith([], {
    cadence: 'daily',
    days: 30,
    arrearsScale: 0.001,
  }).ticks()) {
    rounds.push(...clears.map(() => nowMs % DAY));
  }
  expect(new Set(rounds)).toEqual(new Set([5 * HOUR]));
  expect(Math.abs(rounds.length / 120 - 0.75)).toBeLessThan(0.13);
});

it('writes the same bytes for the same seed, and others for another', () => {
  const digest = (seed) => {
    const hash = createHash('sha256');
    for (const { writes } of estateWith(['double', 'outage'], { seed }).ticks()) {
      for (const batch of writes.flatMap(({ batches }) => batches)) hash.update(batch);
    }
    return hash.digest('hex');
  };
  expect(digest(1)).toBe(digest(1));
  expect(digest(1)).not.toBe(digest(2));
});

it.each(['stream', 'daily'] as const)('prints a %s contract that the checker accepts', (cadence) => {
  const { tables } = buildContract(estateWith([], { cadence }).contract);
  expect([...tables.keys()]).toEqual(['customers', 'invoices', 'payments', 'arrears_snapshot']);
});

it('prints the volume threshold that it was given', () => {
  expect(estateWith([], { volumeWarn: 0.07 }).contract.tables.payments.volume.warn).toBe('7%');
});

it('refuses a second run, which would count its rows twice', () => {
  const estate = estateWith([]);
  expect([...estate.ticks()]).toHaveLength(191);
  expect(() => [...estate.ticks()]).toThrow('already run');
});

it.each([
  [{ days: 0 }, 'The number of days is 0'],
  [{ days: 1.5 }, 'The number of days is 1.5'],
  [{ seed: Number.NaN }, 'The seed is NaN'],
  [{ volumeWarn: 15 }, 'The volume threshold is 15'],
  [{ arrearsScale: 0 }, 'The arrears scale is 0'],
  [{ startMs: HOUR }, 'a UTC midnight'],
  [{ probabilities: { price: 4 } }, 'The probability of "price" is 4'],
])('refuses %o', (options, message) => {
  expect(() => estateWith([], options)).toThrow(
    expect.objectContaining({ code: 'usage', message: expect.stringContaining(message) }),
  );
});
