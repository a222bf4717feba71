/** Whether a table has a weekly rhythm: do the weeks before explain what the days before do not? */
import { alike, isNearer, type Slot } from './slots.ts';

/** What is left of the votes after a day. */
const DAILY_FADE = 0.95;
const RHYTHM_ON = 0.5;
const RHYTHM_OFF = 0.3;
/** Thin windows vote together, a day's at most, or chance alone would find a rhythm. */
const BALLOT_ROWS = 200;
/** In standard deviations of sampling noise. */
const SURPRISE = 3;

/** Sums of values, and of what the days and the weeks before had. */
type Ballot = [value: number, daily: number, weekly: number];

export interface Rhythm {
  weekly: boolean;
  day: number;
  ballot: Ballot;
  /** Ballots unlike the days before them, and those of them that were like the weeks before. */
  surprises: number;
  explained: number;
}

export function createRhythm(): Rhythm {
  return { weekly: false, day: 0, ballot: [0, 0, 0], surprises: 0, explained: 0 };
}

export function vote(state: Rhythm, slot: Slot, ...window: Ballot): void {
  if (slot.day > state.day) {
    count(state, slot);
    const fade = DAILY_FADE ** (slot.day - state.day);
    state.day = slot.day;
    state.surprises *= fade;
    state.explained *= fade;
  }
  for (let at = 0; at < window.length; at++) state.ballot[at] += window[at];
  if (!slot.counts || Math.max(...state.ballot) >= BALLOT_ROWS) count(state, slot);
}

function count(state: Rhythm, slot: Slot): void {
  const [value, daily, weekly] = state.ballot;
  state.ballot.fill(0);
  if (alike(value, daily, slot, SURPRISE)) return;
  state.surprises++;
  state.explained += +isNearer(value, weekly, daily);
  state.weekly = state.explained >= state.surprises * (state.weekly ? RHYTHM_OFF : RHYTHM_ON);
}
