import { readdirSync } from 'node:fs';
import { discard } from './disk.ts';
import { cutTail, ticketOf } from './segment-writer.ts';
import type { LogState } from './state.ts';
import type { Store } from './store.ts';

/**
 * Clears up after writers that died or lost the lock. It is safe however stale `state` has become: a
 * ticket that is spent stays spent, and a closed segment never grows.
 */
export function sweep(store: Store, state: LogState): void {
  const firstUnspent = state.lock ? store.version : store.version + 1;
  const live = new Set<string>();
  const claims = new Set<number | undefined>();
  for (const { segments, open, claim } of state.partitions()) {
    for (const { file } of segments) live.add(file);
    claims.add(claim?.ticket);
    if (!open && segments.length > 0) cutTail(store, segments[segments.length - 1]);
  }
  for (const file of readdirSync(store.folder.segments)) {
    const ticket = ticketOf(file);
    if (ticket < firstUnspent && !claims.has(ticket) && !live.has(file)) {
      store.files.forget(file);
      discard(store.files.path(file));
    }
  }
}
