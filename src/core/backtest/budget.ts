/** Finds thresholds that keep a table within a budget of pages, and scores them on days that it has not seen. */
import { buildContract, tableOf } from '../contract/contract.ts';
import { SentinelError } from '../errors.ts';
import type { Alert } from '../events.ts';
import { iso, parseDuration } from '../time/duration.ts';
import { createGrid } from '../time/grid.ts';
import { DAY_MS, SECOND_MS } from '../time/zone.ts';
import { type CheckName, type Conduct, checkKey, isPage, nameOf, nameOfCheck } from './conduct.ts';
import { contractLines, type Edit, editedKeys, type Knob, knobsOf, type Setting, withKeys } from './knobs.ts';
import { type History, playHistory, type Recording } from './playback.ts';
import { countOf, searchThresholds } from './search.ts';

const PERIOD_DAYS = new Map(Object.entries({ day: 1, week: 7, month: 30, quarter: 91, year: 365 }));
const HELD_OUT_SHARE = 1 / 3;

export interface Budget {
  readonly text: string;
  readonly pagesPerDay: number;
}

export function parseBudget(text: string): Budget {
  const [, pages, period = ''] = /^(\d*\.?\d+) ?\/ ?(.+)$/.exec(text.trim()) ?? [];
  const days = PERIOD_DAYS.get(period) ?? (parseDuration(period) ?? 0) / DAY_MS;
  if (days > 0 && Number(pages) > 0) return { text: text.trim(), pagesPerDay: Number(pages) / days };
  const periods = [...PERIOD_DAYS.keys()].join(', ');
  throw new SentinelError(
    'usage',
    `The budget ${JSON.stringify(text)} is not understood. Write it like 1/month: a number above 0, then ${periods} or a length such as 60d.`,
  );
}

export interface Score {
  readonly from: string;
  readonly to: string;
  readonly days: number;
  readonly allowed: number;
  /** Pages with the contract as it is, and with the changes. */
  readonly before: number;
  readonly after: number;
}

export interface ThresholdChange extends CheckName {
  /** Null where the limits were learned. */
  readonly from: Setting | null;
  readonly to: Setting;
}

export interface Proposal {
  readonly type: 'proposal';
  readonly table: string;
  readonly budget: string;
  /**
   * - `met`: within the budget on the tuning days and the held-out days, with `changes` if there are any.
   * - `missed`: within it on the tuning days only.
   * - `unreachable`: no threshold that leaves the checks able to fire meets it. `changes` come closest.
   * - `too-short`: the history cannot show it, and nothing is proposed.
   */
  readonly outcome: 'met' | 'missed' | 'unreachable' | 'too-short';
  /** The least history that can show this budget to be met. */
  readonly daysNeeded: number;
  readonly tuning: Score | null;
  readonly heldOut: Score | null;
  readonly changes: ThresholdChange[];
  /** To paste under `tables:`. */
  readonly lines: string[];
  /** The incidents that the changes would have left unopened, real ones among them. */
  readonly silenced: (CheckName & { at: string; until: string; reason: string })[];
  /** The checks that still page with the changes. */
  readonly stillPaging: (CheckName & { pages: number })[];
}

export interface Tuning {
  readonly history: History;
  readonly recording: Recording;
  /** How the contract as it is behaved, and its alerts. */
  readonly conduct: Conduct;
  readonly alerts: readonly Alert[];
  onTry?(tries: number): void;
}

export function propose(tuning: Tuning, budget: Budget): Proposal {
  const { recording, conduct, alerts, history } = tuning;
  const pages = alerts.filter(isPage);
  const { table, endMs } = recording;
  const fromMs = Date.parse(conduct.span?.from ?? '');
  // Each part must be long enough for the budget to allow it one page.
  const partMs = Math.max(Math.ceil(1 / budget.pagesPerDay - 1e-9) * DAY_MS, table.grid.sizeMs);
  const days = createGrid({ ms: DAY_MS }, table.zone);
  const latestMs = endMs - Math.max(partMs, (endMs - fromMs) * HELD_OUT_SHARE);
  const daysNeeded = Math.ceil((2 * partMs) / DAY_MS);
  const base = { type: 'proposal', table: table.name, budget: budget.text, daysNeeded } as const;
  if (Math.round((endMs - fromMs) / DAY_MS) < daysNeeded) {
    const nothing = { tuning: null, heldOut: null, changes: [], lines: [], silenced: [], stillPaging: [] };
    return { ...base, outcome: 'too-short', ...nothing };
  }
  const splitMs = table.grid.startOf(table.grid.indexOf(days.startOf(days.indexOf(latestMs + DAY_MS / 2))));
  const within = (all: readonly Alert[], startMs: number, stopMs: number): Alert[] =>
    all.filter(({ start }) => Date.parse(start) >= startMs && Date.parse(start) < stopMs);
  const allowedIn = (ms: number): number =>
    Math.max(1, Math.floor(Math.round(ms / DAY_MS) * budget.pagesPerDay + 1e-9));

  let tries = 0;
  const pagesWith = (edits: readonly Edit[], toMs: number): Alert[] => {
    tuning.onTry?.(tries++);
    return pagesUnder(tuning, edits, toMs);
  };
  const tuned = within(pages, fromMs, splitMs);
  const edits = searchThresholds(knobsFor(tuning, tuned), tuned, allowedIn(splitMs - fromMs), (each) =>
    pagesWith(each, splitMs),
  );
  const after = edits.length > 0 ? pagesWith(edits, endMs) : pages;
  const score = (startMs: number, stopMs: number): Score => ({
    from: iso(startMs),
    to: iso(stopMs),
    days: (stopMs - startMs) / DAY_MS,
    allowed: allowedIn(stopMs - startMs),
    before: within(pages, startMs, stopMs).length,
    after: within(after, startMs, stopMs).length,
  });
  const [first, second] = [score(fromMs, splitMs), score(splitMs, endMs)];
  return {
    ...base,
    outcome: first.after > first.allowed ? 'unreachable' : second.after > second.allowed ? 'missed' : 'met',
    tuning: first,
    heldOut: second,
    changes: edits.map(([knob, to]) => ({ ...nameOf(knob), from: knob.now, to })),
    lines:
      edits.length > 0
        ? contractLines(table.name, editedKeys(history.contract.input, table.name, edits))
        : [],
    silenced: silencedBy(after, alerts, iso(endMs)),
    stillPaging: [...new Map(conduct.checks.map((each) => [checkKey(each), each])).values()]
      .map((name) => ({ ...nameOf(name), pages: countOf(after, name) }))
      .filter((each) => each.pages > 0),
  };
}

/** An incident that pages later than it did, but before it would have ended, is not lost. */
function silencedBy(after: readonly Alert[], alerts: readonly Alert[], end: string): Proposal['silenced'] {
  const ends = new Map(alerts.map(({ incident, state, at }) => [incident, state === 'resolved' ? at : end]));
  return alerts
    .filter(isPage)
    .map((page) => ({
      ...nameOf(page),
      at: page.at,
      until: ends.get(page.incident) ?? end,
      reason: page.reason,
    }))
    .filter(({ at, until }) => !after.some((page) => page.at >= at && page.at <= until));
}

function knobsFor({ recording }: Tuning, pages: readonly Alert[]): Knob[] {
  const silences = pages.flatMap(({ check, value }) =>
    check === 'freshness' && value ? [value * SECOND_MS] : [],
  );
  return knobsOf(
    recording.table,
    silences.length > 0 ? silences.reduce((a, b) => Math.min(a, b)) : undefined,
  );
}

/** The incidents that the live engine opens up to `toMs` under an edited contract. */
function pagesUnder({ history, recording, conduct }: Tuning, edits: readonly Edit[], toMs: number): Alert[] {
  const { input, resolvePath } = history.contract;
  const { name } = recording.table;
  const edited = tableOf(
    buildContract(withKeys(input, name, editedKeys(input, name, edits)), resolvePath),
    name,
  );
  // Higher limits wake no check, so one that was never CRITICAL need not be judged again.
  const loud = new Set(conduct.checks.filter(({ critical }) => critical > 0).map(checkKey));
  const checks = edited.checks.filter((check) => loud.has(checkKey(nameOfCheck(check))));
  const pages: Alert[] = [];
  for (const { events } of playHistory(history, recording, { table: { ...edited, checks }, toMs }).played) {
    pages.push(...events.filter(isPage));
  }
  return pages;
}
