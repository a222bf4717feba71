import { describe, expect, it } from 'vitest';
import { DEFAULT_PROBABILITIES, INCIDENT_KINDS } from '../../../producers/estate/index.ts';
import { DAY, decode, during, estateWith, HOUR, psi, share } from './decode.ts';

function planOf(options) {
  return estateWith([], { probabilities: {}, days: 1000, ...options }).ledger.incidents;
}

describe('the plan', () => {
  const plan = planOf({});

  it.each(INCIDENT_KINDS)('strikes with "%s" as often as printed', (kind) => {
    const expected = 1000 * DEFAULT_PROBABILITIES[kind];
    const seen = plan.filter((incident) => incident.kind === kind).length;
    expect(Math.abs(seen - expected)).toBeLessThan(3 * Math.sqrt(expected));
  });

  it('does not change with scale, nor with the probability of another kind', () => {
    expect(planOf({ arrearsScale: 2, partitions: 6 })).toEqual(plan);
    expect(planOf({ probabilities: { price: 0 } })).toEqual(plan.filter(({ kind }) => kind !== 'price'));
  });

  it('is four times as likely to strike on days 20 to 33 of a storm, and no other', () => {
    const days = (storm, partial) =>
      planOf({ days: 60, storm, probabilities: { partial } })
        .filter(({ kind }) => kind === 'partial')
        .map(({ day }) => day);
    const stormy = (day) => day >= 20 && day <= 33;
    for (const chance of [0.1, 0.25]) {
      expect(days(true, chance).filter(stormy)).toEqual(days(false, 4 * chance).filter(stormy));
      expect(days(true, chance).filter((day) => !stormy(day))).toEqual(
        days(false, chance).filter((day) => !stormy(day)),
      );
    }
  });

  it('lands the last daily load before its last deadline, since no later window could take it', () => {
    for (let seed = 0; seed < 8; seed++) {
      const [{ landsMs }] = estateWith(['outage'], { cadence: 'daily', seed }).ledger.incidents;
      expect(Math.abs((landsMs % DAY) - 8 * HOUR)).toBeLessThan(HOUR);
    }
  });
});

it('does not hold a partial load against the volume check when all of it comes late', () => {
  for (let seed = 0; ; seed++) {
    const estate = estateWith(['partial', 'outage'], { cadence: 'daily', days: 2, seed });
    const [partial, outage] = estate.ledger.incidents;
    if (partial.table !== outage.table || outage.landsMs % DAY < 9 * HOUR) continue;
    expect(decode(estate).tables[partial.table].length).toBeGreaterThan(0);
    expect(estate.ledger.incidents[0].passesThreshold).toBe(false);
    return;
  }
});

describe.each(['stream', 'daily'] as const)('in the %s cadence', (cadence) => {
  function inject(kind, options = {}) {
    const estate = estateWith([kind], { cadence, ...options });
    const { tables } = decode(estate);
    const [incident] = estate.ledger.incidents;
    const all = tables[incident.table];
    const contract = estate.contract.tables[incident.table];
    const outside = all.filter(({ eventMs }) => eventMs < incident.startMs || eventMs >= incident.endMs);
    return { incident, tables, contract, hit: during(all, incident), outside };
  }

  it('a partial load keeps 60% of the rows', () => {
    const { incident, hit } = inject('partial');
    const whole = during(decode(estateWith([], { cadence })).tables[incident.table], incident);
    expect(Math.abs(hit.length / whole.length - 0.6)).toBeLessThan(2 / Math.sqrt(whole.length));
    expect(incident).toMatchObject({ check: 'volume', passesThreshold: true });
    expect(inject('partial', { volumeWarn: 0.7 }).incident.passesThreshold).toBe(false);
  });

  it('a schema change nulls its share of one column', () => {
    const { incident, contract, hit } = inject('schema');
    const usual = Number.parseFloat(contract.nulls[incident.column]) / 100;
    const seen = share(hit, ({ row }) => row[incident.column] === null);
    expect(Math.abs(seen - usual - (1 - usual) * incident.size)).toBeLessThan(2 / Math.sqrt(hit.length));
    expect(incident).toMatchObject({ check: 'nulls', passesThreshold: true });
  });

  it('a double load sends each row twice, unchanged', () => {
    const { incident, hit, outside } = inject('double');
    expect(new Set(hit.map(({ id }) => id)).size).toBe(hit.length / 2);
    expect(new Set(hit.map(({ row }) => JSON.stringify(row))).size).toBe(hit.length / 2);
    expect(new Set(outside.map(({ id }) => id)).size).toBe(outside.length);
    expect(incident).toMatchObject({ check: 'duplicates', passesThreshold: true });
  });

  it('an outage holds rows until between 07:00 and 11:00, and loses none', () => {
    const { incident, hit } = inject('outage', { days: 2 });
    const whole = during(decode(estateWith([], { cadence, days: 2 })).tables[incident.table], incident);
    expect(hit.map(({ id }) => id).sort()).toEqual(whole.map(({ id }) => id).sort());
    expect(hit.reduce((ms, { arrivalMs }) => Math.min(ms, arrivalMs), Infinity)).toBe(incident.landsMs);
    expect(Math.abs((incident.landsMs % DAY) - 9 * HOUR)).toBeLessThan(2 * HOUR);
  });

  it('a price shift passes the threshold only when the PSI of its rows does', () => {
    const outcomes = new Set();
    for (let seed = 0; outcomes.size < 2 && seed < 20; seed++) {
      const { incident, contract, hit } = inject('price', { seed });
      const values = hit.map(({ row }) => row[incident.column]);
      const reference = contract.drift[incident.column];
      const shift =
        values.reduce((sum, value) => sum + Math.log(value / reference.edges[4]), 0) / values.length;
      expect(Math.abs(shift - incident.size)).toBeLessThan(0.01 + 3 / Math.sqrt(values.length));
      expect(incident.passesThreshold).toBe(psi(values, reference) > 0.1);
      outcomes.add(incident.passesThreshold);
    }
    expect(outcomes.size).toBe(2);
  });

  it('delayed invoices leave their share of payments without a parent', () => {
    const { incident, tables, hit, outside } = inject('orphans', { days: 1 });
    const invoices = new Set(tables.invoices.map(({ id }) => id));
    const orphan = ({ row }) => row.invoice_id !== null && !invoices.has(row.invoice_id);
    expect(Math.abs(share(hit, orphan) - incident.size)).toBeLessThan(
      4 * Math.sqrt(incident.size / hit.length),
    );
    expect(outside.filter(orphan)).toEqual([]);
    expect(incident).toMatchObject({ table: 'payments', check: 'orphans', passesThreshold: true });
  });
});
