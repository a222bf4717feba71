/** A table has one history of keys. Checks that mix a salt of their own into theirs never meet in it. */
import type { WindowKeys } from '../summaries/keys.ts';
import { KeyList } from './key-list.ts';

/** Two words, as a fingerprint is. */
export type Salt = Int32Array;

export const NO_SALT: Salt = new Int32Array(2);

export function salted(words: Int32Array, salt: Salt): Int32Array {
  const copy = words.slice();
  for (let at = 0; at < copy.length; at++) copy[at] ^= salt[at & 1];
  return copy;
}

export function saltedKeys(keys: WindowKeys, salt: Salt): WindowKeys {
  if (salt === NO_SALT) return keys;
  const moved = (list: KeyList): KeyList => {
    const copy = new KeyList();
    copy.append(salted(list.view(), salt));
    return copy;
  };
  const late = new Map([...keys.late].map(([window, list]) => [window, moved(list)]));
  return { onTime: moved(keys.onTime), late, deleted: moved(keys.deleted), updates: keys.updates };
}
