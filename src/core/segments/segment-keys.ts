import { FIRST_HERE, type KeyHistory, type Repeats } from '../keys/key-history.ts';
import { KeyTable } from '../keys/key-table.ts';
import type { WindowKeys } from '../summaries/keys.ts';

/**
 * Stands in for a history that has just admitted the whole window, and shares its repeats out among the
 * segments. A key that repeats across segments is first in the one that asks first.
 */
export function sharedOut(history: KeyHistory): KeyHistory {
  const claimed = new KeyTable();
  const admit = (_window: number, { onTime, late, updates }: WindowKeys): Repeats => {
    const repeats = { rows: updates, surplus: 0, keys: 0, rowsInvolved: 0 };
    const surplusKeys = new KeyTable();
    for (const words of [onTime, ...late.values()].map((list) => list.view())) {
      repeats.rows += words.length / 2;
      for (let at = 0; at < words.length; at += 2) {
        const mark = history.repeated.lookUp(words[at], words[at + 1]);
        if (mark === 0) continue;
        repeats.rowsInvolved++;
        claimed.reserve(1);
        if (mark === FIRST_HERE && claimed.mark(words[at], words[at + 1], 1) === 0) continue;
        repeats.surplus++;
        surplusKeys.reserve(1);
        repeats.keys += +(surplusKeys.mark(words[at], words[at + 1], 1) === 0);
      }
    }
    return repeats;
  };
  return Object.create(history, { admit: { value: admit } });
}
