/** What an alert says of its cause, and which checks share it. */
import type { Incident, Judged, Occasion } from '../engine/incidents.ts';
import type { OpenWindow } from '../engine/open-window.ts';
import type { Alert } from '../events.ts';
import { type Blame, pickExamples } from './faults.ts';

const NAMED_SEGMENTS = 10;

export type Account = Partial<
  Pick<Alert, 'segments' | 'partitions' | 'examples' | 'related' | 'where' | 'value' | 'reference'>
>;

/** `quoted` is the one of `all` that the alert is about. */
export function accountOf(quoted: Judged, all: readonly Judged[], { offsets }: Occasion): Account {
  const checks = [quoted, ...all.filter((each) => each !== quoted)];
  const segments = [...new Set(checks.flatMap(({ blame }) => blame?.segments ?? []))];
  const partitions = [
    ...new Set(checks.flatMap((each) => each.partitions ?? each.blame?.partitions ?? [])),
  ].sort((a, b) => a - b);
  const { detail, where } = quoted.result;
  const examples =
    quoted.blame?.examples ??
    (detail?.offset === undefined
      ? pickExamples(
          offsets
            .filter(({ partition }) => partitions.length === 0 || partitions.includes(partition))
            .map(({ partition, from }) => [{ partition, offset: Number(from) }]),
        )
      : [{ partition: detail.partition, offset: detail.offset }]);
  const named = checks.map(({ result: { check, column } }) => ({ check, ...(column && { column }) }));
  const related = [...new Map(named.map((each) => [JSON.stringify(each), each])).values()].slice(1);
  return {
    ...quoted.blame?.figures,
    ...(where !== undefined && { where }),
    ...(segments.length > 0 && { segments: segments.slice(0, NAMED_SEGMENTS) }),
    ...(partitions.length > 0 && { partitions }),
    ...(examples.length > 0 && {
      examples: examples.map(({ partition, offset }) => ({ partition, offset: String(offset) })),
    }),
    ...(related.length > 0 && { related }),
  };
}

/** Undecodable records reach no summary, so `readable` learns where they are from the window. */
export function withUndecodable(blame: Blame | undefined, open: OpenWindow): Blame {
  const { offsets, records } = open.faults();
  const examples = [
    ...records.map(({ partition, offset }) => ({ partition, offset: Number(offset) })),
    ...(blame?.examples ?? []),
  ].sort((a, b) => a.offset - b.offset);
  const partitions = [...new Set([...offsets, ...examples].map(({ partition }) => partition))].sort(
    (a, b) => a - b,
  );
  return {
    ...blame,
    partitions: partitions.length < open.shares.size ? partitions : [],
    examples: pickExamples(partitions.map((each) => examples.filter(({ partition }) => partition === each))),
  };
}

/** Rows that are missing, repeated or unreadable are no matter of a column's values. */
function isAboutColumns({ family, result }: Judged): boolean {
  return (
    family === 'schema' || (result.column !== undefined && family !== 'arrival' && family !== 'duplicates')
  );
}

/** Gives columns that break in the same window one family, whichever checks saw it. They keep it while it is open. */
export function joinColumns(critical: readonly Judged[], open: readonly Incident[]): Judged[] {
  const homeOf = ({ id }: Judged): string | undefined =>
    open.find(({ culprits }) => culprits.some((culprit) => culprit.id === id))?.family;
  const fresh = critical.filter((check) => isAboutColumns(check) && homeOf(check) === undefined);
  const lead = fresh.every((check) => followsRows(check, critical))
    ? critical.find(({ family }) => family === 'arrival')
    : (fresh.find((check) => open.some(({ family }) => family === check.family)) ?? fresh[0]);
  return critical.map((check) => ({
    ...check,
    family: homeOf(check) ?? (lead && fresh.includes(check) ? lead.family : check.family),
  }));
}

/** A sum that falls while rows are missing, or rises with a surplus of them, is no second accident. */
function followsRows(check: Judged, critical: readonly Judged[]): boolean {
  const sideOf = ({ result, blame }: Judged): number => {
    const { value, reference } = blame?.figures ?? result.segments?.[0] ?? result;
    return Math.sign(Math.abs(value ?? 0) - Math.abs(reference ?? 1));
  };
  const counts = critical.filter(
    ({ family, result }) => family === 'arrival' && result.check !== 'freshness',
  );
  return check.result.check === 'sum' && counts.some((each) => sideOf(each) === sideOf(check));
}
