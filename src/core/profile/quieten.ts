/** Tries a draft on its own sample, and loosens or drops the checks that would cry wolf. */
import { amount, counted, percent } from '../checks/wording.ts';
import { DAY_MS } from '../time/zone.ts';
import type { Draft } from './draft.ts';
import { listed } from './propose.ts';
import type { Parent } from './references.ts';
import { widerWindow } from './timing.ts';
import { type Conduct, type Trial, tryOut } from './trial.ts';

/** Fewer windows cannot show that a rate or a distribution holds still. */
const WINDOWS_TO_TRUST = 12;
/** One or two pages are incidents. More, and this often, are how the table behaves. */
const HABIT = { pages: 3, everyMs: 30 * DAY_MS };
const MOST_DRIFT_COLUMNS = 8;
const NOTHING = { nulls: new Map(), references: [], drift: new Map() };

const isHabit = ({ pages }: Conduct, { spanMs }: Trial): boolean =>
  pages >= HABIT.pages && pages > spanMs / HABIT.everyMs;
const isUsual = ({ fired }: Conduct, { windows }: Trial): boolean =>
  fired >= Math.max(HABIT.pages, windows / 4);
const paged = ({ pages }: Conduct): string => `would have paged ${counted(pages, 'time')} in the sample`;

export function quieten(draft: Draft, parents: readonly Parent[], timezone: string, nowMs: number): void {
  if (draft.timing.static) {
    settleStatic(draft);
    return;
  }
  const run = (changes: Partial<Draft> = {}): Trial =>
    tryOut({ ...draft, ...changes }, parents, timezone, nowMs);
  for (;;) {
    const trial = run({ ...NOTHING, key: { value: undefined, why: '' } });
    const volume = trial.of('volume');
    const window = isHabit(volume, trial) && widerWindow(draft.timing.window?.value ?? '15m', volume.pages);
    if (!window) break;
    draft.timing = { ...draft.timing, window };
  }
  const first = run();
  keepSteadyDrift(draft, first);
  const trial = learnMovingRates(draft, first) ? run() : first;
  dropHabits(draft, trial);
  allowUsualBadRows(draft, trial);
}

/** This check cannot learn, so its limits go above the worst window. */
function allowUsualBadRows(draft: Draft, trial: Trial): void {
  const readable = trial.of('readable');
  if (!isUsual(readable, trial)) return;
  const { worst } = readable;
  draft.readable = {
    value: { warn: percent(worst * 1.5), critical: percent(worst * 3) },
    why: `Missing times or undecodable rows are usual: up to ${percent(worst)} of a window.`,
  };
}

/** One verdict has no history to learn from, so it is held to the rates that were seen. */
function settleStatic(draft: Draft): void {
  const { repeats } = draft.key;
  if (repeats)
    draft.duplicates = {
      value: percent(repeats),
      why: 'The key has repeats. Remove their baseline to be paged for them.',
    };
  draft.references = draft.references.map(({ value, why, rate }) => ({
    value: { ...value, baseline: percent(rate) },
    why,
    rate,
  }));
}

/** Returns whether anything changed. */
function learnMovingRates(draft: Draft, trial: Trial): boolean {
  const before = JSON.stringify([[...draft.nulls], draft.references, draft.duplicates]);
  for (const [column, { value }] of draft.nulls) {
    if (value === 'learn' || value === '0%') continue;
    const moves = trial.of('nulls', column).fired > 0;
    if (!moves && trial.windows >= WINDOWS_TO_TRUST) continue;
    draft.nulls.set(column, { value: 'learn', why: `${value} overall${moves ? ', but it moves' : ''}.` });
  }
  draft.references = draft.references.map((reference) => {
    const { value, why } = reference;
    if (value.baseline === 'learn' || trial.of('orphans', value.columns.join()).fired === 0) return reference;
    return {
      ...reference,
      value: { ...value, baseline: 'learn' },
      why: `${why} Some come before their parent.`,
    };
  });
  const duplicates = trial.of('duplicates', draft.key.value?.join());
  if (isUsual(duplicates, trial)) {
    const why = `Repeats are usual: ${amount(duplicates.fired)} of ${counted(trial.windows, 'window')} have them.`;
    draft.duplicates = { value: 'learn', why };
  }
  return JSON.stringify([[...draft.nulls], draft.references, draft.duplicates]) !== before;
}

function keepSteadyDrift({ drift, remarks }: Draft, trial: Trial): void {
  const moving = [...drift.keys()].filter((column) => {
    const { critical, fired } = trial.of('drift', column);
    return critical > trial.windows / 1000 || fired > trial.windows / 20;
  });
  for (const column of moving) drift.delete(column);
  if (moving.length > 0)
    remarks.push(`Drift would have fired in the sample, so is not watched: ${listed(moving)}.`);
  const fired = (column: string): number => trial.of('drift', column).fired;
  const spare = [...drift.keys()].sort((a, b) => fired(a) - fired(b)).slice(MOST_DRIFT_COLUMNS);
  for (const column of spare) drift.delete(column);
  if (spare.length > 0) remarks.push(`Also fit for drift: ${listed(spare)}.`);
  for (const [column, kind] of drift) {
    const steady = `steady in ${amount(trial.windows - fired(column))} of ${counted(trial.windows, 'window')}`;
    drift.set(
      column,
      `${kind}; ${trial.windows < WINDOWS_TO_TRUST ? 'too few windows to try it on' : steady}.`,
    );
  }
}

function dropHabits(draft: Draft, trial: Trial): void {
  const { remarks } = draft;
  const incidents: string[] = [];
  /** Whether the check has to go. */
  const fails = (check: string, column?: string): boolean => {
    const conduct = trial.of(check, column);
    if (isHabit(conduct, trial)) return true;
    if (conduct.pages > 0) incidents.push(column === undefined ? check : `${check}(${column})`);
    return false;
  };
  for (const check of ['volume', 'freshness'] as const) {
    if (fails(check)) draft[check] = { value: false, why: `The ${check} check ${paged(trial.of(check))}.` };
  }
  const key = draft.key.value?.join();
  if (key && fails('duplicates', key))
    draft.duplicates = { value: false, why: `Repeats of the key ${paged(trial.of('duplicates', key))}.` };
  const bursty = [...draft.nulls.keys()].filter((column) => fails('nulls', column));
  for (const column of bursty) draft.nulls.delete(column);
  if (bursty.length > 0)
    remarks.push(`Nulls come in bursts that would page often, so are not watched: ${listed(bursty)}.`);
  draft.references = draft.references.filter(({ value: { columns, to }, why }) => {
    if (!fails('orphans', columns.join())) return true;
    const conduct = trial.of('orphans', columns.join());
    remarks.push(`${columns.join(', ')} may refer to ${to}, but ${paged(conduct)}. ${why}`);
    return false;
  });
  for (const column of draft.drift.keys()) fails('drift', column);
  if (incidents.length > 0)
    remarks.push(`The sample holds what look like real incidents, in ${listed(incidents)}.`);
}
