import { randomUUID } from 'node:crypto';
import { Lane, type LaneOptions } from './lane.ts';
import type { Ledger } from './ledger.ts';
import type { Sink } from './routes.ts';

/**
 * A lane keeps its queue when entries are reordered, since it goes by the sink's address. A sink with a new
 * address takes over the queue of one that has gone, so correcting a URL loses nothing.
 */
export function openLanes(sinks: readonly Sink[], ledger: Ledger, options: LaneOptions): Lane[] {
  const known = ledger.shelf<Pick<Sink, 'name' | 'service' | 'fingerprint'>>('sinks');
  const free = new Map(known.entries);
  const ids = new Map<Sink, string>();
  for (const key of ['fingerprint', 'name', 'service'] as const) {
    for (const sink of sinks.filter((each) => !ids.has(each))) {
      const [id] = [...free].find(([, old]) => old.service === sink.service && old[key] === sink[key]) ?? [];
      if (id !== undefined && free.delete(id)) ids.set(sink, id);
    }
  }
  for (const [id, { name }] of free) {
    const shelves = ['queue', 'standing', 'refused'].map((kind) => ledger.shelf(`${kind}/${id}`));
    const dropped = shelves[0].entries.size;
    if (dropped > 0)
      options.log.warn({ sink: name, dropped }, 'dropping the queue of a sink that has left "notify"');
    for (const shelf of shelves) for (const key of shelf.entries.keys()) shelf.delete(key);
    known.delete(id);
  }
  return sinks.map((sink) => {
    const { name, service, fingerprint } = sink;
    const id = ids.get(sink) ?? randomUUID();
    known.set(id, { name, service, fingerprint });
    return new Lane(id, sink, ledger, options);
  });
}
