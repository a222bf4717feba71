import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { GARBAGE, TOMBSTONE } from '../../support/engine.ts';
import { choices, chooser, play, rigOf, stories } from './stories.ts';

const seeded = { seed: 2, numRuns: 80 };
/** Learned references carry the most state. */
const LEARNED = { drift: ['amount', 'colour'] };
const text = (events) => events.map((event) => JSON.stringify(event));

describe('the same input gives the same events', () => {
  it('for any block sizes and any order of partitions', () => {
    const property = fc.property(stories(), choices, (story, numbers) => {
      const whole = play(
        story,
        rigOf(story, LEARNED),
        (below) => below - 1,
        () => {},
      );
      const cut = play(story, rigOf(story, LEARNED), chooser(numbers));
      expect(text(cut.events)).toEqual(text(whole.events));
    });
    fc.assert(property, seeded);
  });

  it('after restarts from stored state, while the clock moves, raises frontiers and rules on strays', () => {
    const decided = new Set();
    const property = fc.property(stories(), choices, choices, (story, numbers, crashes) => {
      const run = (restarts) => {
        const rig = rigOf(story, LEARNED);
        const choose = chooser(numbers);
        rig.nowMs = story.nowMs - 8 * story.sizeMs;
        return play(story, rig, choose, () => {
          rig.nowMs = Math.min(story.nowMs, rig.nowMs + (choose(3) * story.sizeMs) / 2);
          if (choose(4) === 0) rig.engine.raise(choose(rig.logs.length), -Infinity, rig.nowMs);
          rig.closeReady(choose(4));
          if (!restarts()) return;
          for (const { kind } of rig.engine.save().scripts.flatMap((s) => s.decisions)) decided.add(kind);
          rig.restart();
        });
      };
      const crash = chooser(crashes);
      expect(text(run(() => crash(2) === 0).events)).toEqual(text(run(() => false).events));
    });
    fc.assert(property, seeded);
    expect([...decided].sort()).toEqual(['limit', 'raise', 'ruling']);
  });
});

describe('a restart under another contract', () => {
  const change = fc.record(
    {
      scale: fc.constantFrom(0, 1, 2),
      grace: fc.constantFrom('0', '1m', '20m'),
      time: fc.constantFrom('at', 'shipped', 'absent'),
      timezone: fc.constantFrom('UTC', 'Asia/Kolkata'),
    },
    { requiredKeys: [] },
  );

  it('loses no record, repeats none, and leaves no time unjudged or judged twice', () => {
    const changes = fc.array(change, { minLength: 1, maxLength: 4 });
    const property = fc.property(stories(), choices, changes, (story, numbers, edits) => {
      const values = story.partitions.flat().flatMap((entry) => entry.value ?? []);
      const rows = values.filter((value) => typeof value === 'object');
      for (const row of rows) row.shipped = row.serial % 5 ? row.at - (row.serial % 7) * story.sizeMs : null;
      const windows = story.sizeMs < 86_400_000 ? ['5m', '13m', '1h'] : ['1d', '7d', '1mo'];
      const rig = rigOf(story, { key: 'serial' });
      const choose = chooser(numbers);
      play(story, rig, choose, () => {
        rig.closeReady(choose(6));
        if (choose(4) > 0) return;
        const { scale, ...edit } = edits[choose(edits.length)];
        rig.restart(scale === undefined ? edit : { ...edit, window: windows[scale] });
      });
      rig.closer.finish(Infinity);
      rig.closeReady();

      const sum = (...kinds) => rig.verdicts.flatMap((v) => kinds.map((k) => v[k])).reduce((a, b) => a + b);
      expect(sum('rows', 'late', 'badTime')).toBe(rows.length);
      expect(sum('undecodable')).toBe(values.filter((value) => value === GARBAGE).length);
      expect(sum('tombstones')).toBe(values.filter((value) => value === TOMBSTONE).length);
      const judgedKeys = rig.keptKeys.flatMap(({ words }) => [...new BigInt64Array(words.slice().buffer)]);
      expect(new Set(judgedKeys).size).toBe(rows.length);
      const breaks = rig.verdicts.filter(({ start }, at, all) => at > 0 && start !== all[at - 1].end);
      expect(breaks).toHaveLength(rig.eventsOf('notice').length);
    });
    fc.assert(property, seeded);
  });
});
