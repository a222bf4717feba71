import { describe, expect, it } from 'vitest';
import { fires } from '../../../src/core/evidence/evidence.ts';
import { MINUTE, Rig, randomOf, resultOf, START, times } from '../../support/engine.ts';

describe('an incident', () => {
  it.each([1, 2, 3, 4, 5])(
    'on a small table pages once, and stops firing soon after it ends (seed %i)',
    (seed) => {
      const rig = new Rig({ volume: { expected: 20 }, freshness: false });
      const random = randomOf(seed);
      const draw = (share) => times(400, () => random() < share / 20).filter(Boolean);
      const outcomes = (windows, share) =>
        times(windows, () => resultOf(rig.window(draw(share).map(() => ({}))), 'volume').outcome);
      outcomes(96, 1);
      expect(outcomes(24, 0.5)).toContain('critical');
      expect(outcomes(96, 1).slice(8).filter(fires)).toEqual([]);
      expect(rig.eventsOf('alert').map(({ state }) => state)).toEqual(['opened', 'resolved']);
    },
  );

  it('of silence does not raise its own limit as it grows', () => {
    const rig = new Rig({ volume: false });
    const days = 4 * 24 * 60;
    // Up to 10 minutes are usual, so the first empty window is still within the limit.
    rig.send(
      times(days / 10 + 1, (at) => ({ at: START + (at === days / 10 ? days - 1 : at * 10) * MINUTE })),
    );
    rig.closeThrough(START + (days + 60) * MINUTE);
    const outcomes = rig.verdicts.slice(-4).map((verdict) => resultOf(verdict, 'freshness').outcome);
    expect(outcomes).toEqual(['ok', 'warn', 'critical', 'critical']);
  });
});
