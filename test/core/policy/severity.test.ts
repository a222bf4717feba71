import { describe, expect, it, vi } from 'vitest';
import { Rig, START } from '../../support/engine.ts';

const LETTERS = { OK: '.', WARN: 'w', CRITICAL: 'C', QUARANTINED: 'q' };

/** A digit is a window that fails at that severity. A person clears at "c" and resumes at "r". */
function play(script) {
  const rig = new Rig({ volume: false, freshness: false, clearAfter: 2 });
  let statuses = '';
  for (const letter of script) {
    if (letter === '|') rig.restart();
    if (letter === 'c' || letter === 'r') {
      const clearing = { kind: 'clear', id: letter, atMs: START, who: 'ops', why: 'fixed' };
      rig.events.push(...rig.engine.interject({ ...clearing, resumes: letter === 'r' }, false));
    }
    if ('|cr'.includes(letter)) {
      statuses += letter;
      continue;
    }
    const fired = letter === '.' ? { outcome: 'ok' } : { outcome: 'warn', severity: `S${letter}` };
    const finding = { count: 1, value: 1, reference: 0, reason: 'declared', escalates: true, ...fired };
    vi.spyOn(rig.table.checks[0], 'judge').mockReturnValue(finding);
    statuses += LETTERS[rig.window([{}]).status];
  }
  return { rig, statuses };
}

describe('declared severities', () => {
  it.each([
    ['S0 changes no status', '000', '...', []],
    ['S1 never escalates', '111', 'www', []],
    ['S2 clears by itself', '2..', 'Cq.', ['opened S2', 'resolved S2']],
    ['S3 outlasts health, a restart and a clearing', '3..|c.r.', 'Cqq|cqr.', ['opened S3', 'resolved S3']],
    ['reaching S3 pages once more', '233', 'CCC', ['opened S2', 'escalated S3']],
    ['resuming does not clear S2', '2r.', 'Crq', ['opened S2']],
  ])('%s', (_, script, statuses, alerts) => {
    const played = play(script);
    expect(played.statuses).toBe(statuses);
    expect(played.rig.eventsOf('alert').map(({ state, severity }) => `${state} ${severity}`)).toEqual(alerts);
  });

  it('shows the severity in the verdict, and announces a halt once', () => {
    const { rig } = play('.033r');
    expect(rig.verdicts.map(({ severity }) => severity)).toEqual([undefined, 'S0', 'S3', 'S3']);
    expect(rig.verdicts[2].checks[0]).toMatchObject({ outcome: 'critical', severity: 'S3' });
    const actions = rig.eventsOf('quarantine').map(({ action }) => action);
    expect(actions).toEqual(['halted', 'quarantined', 'quarantined', 'resumed', 'cleared']);
  });
});
