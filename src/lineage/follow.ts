/** Keeps `contract.lineage` up to date beside a job. Whatever a catalogue does, the job goes on. */
import type { Contract } from '../core/contract/contract.ts';
import { contractError } from '../core/contract/problems.ts';
import { type Fragment, mergeLineage, type Source } from '../core/lineage/merge.ts';
import { MINUTE_MS, SECOND_MS } from '../core/time/zone.ts';
import { rest } from '../runtime/alarm.ts';
import { type Place, readSource, sourcesOf, storedCopy } from './load.ts';

const REFRESH_MS = 15 * MINUTE_MS;
const RETRY_MS = MINUTE_MS;
/** The longest that a job's start waits for a catalogue of which there is no recent copy. */
const FIRST_WAIT_MS = 2 * SECOND_MS;

export async function followLineage<Result>(
  contract: Contract,
  given: Place,
  job: () => Promise<Result>,
): Promise<Result> {
  const ended = new AbortController();
  const place = { ...given, signal: ended.signal };
  const sources = sourcesOf(contract);
  const fragments = new Map<Source, Fragment>();
  const warn = ({ message }: Error): void => {
    if (!ended.signal.aborted) place.log?.warn(`The lineage may be incomplete. ${message}`);
  };
  const take = (fragment: Fragment): void => {
    fragments.set(fragment.source, fragment);
    const known = sources.flatMap((source) => fragments.get(source) ?? []);
    const { graph, problems } = mergeLineage(contract.catalogs.stated, known);
    contract.lineage = graph;
    if (problems.length > 0 && known.length === sources.length)
      warn(contractError(problems, contract.locate));
  };
  /** Gives the time until the next. */
  const read = async (source: Source): Promise<number> => {
    try {
      take(await readSource(contract, source, place));
      return REFRESH_MS;
    } catch (error) {
      warn(error as Error);
      return RETRY_MS;
    }
  };
  const keepReading = async (source: Source, first: Promise<number>): Promise<void> => {
    for (let pauseMs = await first; !ended.signal.aborted; ) {
      await rest(pauseMs, ended.signal);
      if (!ended.signal.aborted) pauseMs = await read(source);
    }
  };

  const copy = sources.includes('datahub') ? await storedCopy(contract, place).catch(warn) : undefined;
  if (copy) take(copy.fragment);
  // A short job ends before an answer that it does not wait for, and would never renew the copy.
  const isRecent = copy !== undefined && Date.now() - Date.parse(copy.at) < REFRESH_MS;
  const awaited = sources.flatMap((source) => {
    const first = read(source);
    void keepReading(source, first);
    return source === 'datahub' && isRecent ? [] : [first];
  });
  try {
    const isRead = await Promise.race([Promise.all(awaited), rest(FIRST_WAIT_MS, ended.signal)]);
    if (!isRead)
      place.log?.warn('A catalogue is slow, so the lineage may be old or incomplete until it answers.');
    return await job();
  } finally {
    ended.abort();
  }
}
