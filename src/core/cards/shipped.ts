import { DAY_MS, MINUTE_MS } from '../time/zone.ts';
import type { Card } from './card.ts';

const that = (text: string) => ({ that: text });

export const SHIPPED_CARDS: Readonly<Record<string, Card>> = {
  'SC-Stream-Topic': {
    scene: 'A topic that is read as it flows',
    window: 15 * MINUTE_MS,
    step: 5 * MINUTE_MS,
    thresholds: {
      monotone: that('MONOTONE("tau_mono")'),
      coverage: that('COVERAGE("m", <=0.02)'),
      drift: that('DRIFT(method="PSI", ref="last_7d", <=0.1)'),
    },
    actions: { S1: ['tag'], S2: ['quarantine'], S3: ['halt_partition'] },
    clearAfter: 'never',
    audit: ['chain', 'replay'],
    notes: "tau_mono is the producer's monotonic clock, and m marks missing readings.",
  },
  'SC-Offline-Daily': {
    scene: 'A daily batch that is published as a release',
    window: DAY_MS,
    thresholds: {
      unique: that('UNIQUE("pk")'),
      units: that('UNIT_SYSTEM("SI")'),
      dimension: that('DIM("t_arr", "[T]")'),
      monotone: that('MONOTONE("ts")'),
      arrival: that('ARRIVAL_FORMS(c_ref=const, tol=5e-6 s, tolP99=1e-5 s)'),
      coverage: that('COVERAGE("m", <=0.05)'),
      quality: that('WITHIN("q_score", 0, 1, inclusive=true)'),
    },
    actions: { S1: ['warn'], S2: ['quarantine'], S3: ['rollback', 'freeze'] },
    clearAfter: 'never',
    audit: ['chain', 'manifest'],
    notes: "pk stands for the table's key. A quarantined batch waits for a person's review.",
  },
  'SC-Online-API': {
    scene: 'A feature that a service reads while it answers requests',
    window: 5 * MINUTE_MS,
    thresholds: {
      sync: that('SYNC_BOUNDS(offset<=5 ms, skew<=50 ppm, J<=3 ms)'),
      arrival: that('ARRIVAL_FORMS(c_ref=const, tol=2e-6 s, tolP99=5e-6 s)'),
      outliers: that('OUTLIER_RATE(method="MAD", <=0.01)'),
    },
    actions: { S1: ['degrade'], S2: ['shadow_reads', 'quarantine'], S3: ['open_circuit'] },
    clearAfter: 'never',
    audit: ['chain'],
    notes: 'A service follows these states with follow().',
  },
};
