/** What `sentinel run` tells Prometheus. docs/runbook.md lists the same. */
import { type CheckResult, STATUSES } from '../../core/events.ts';
import { SECOND_MS } from '../../core/time/zone.ts';
import type { Step } from '../task.ts';
import type { Metric, Sample } from './endpoints.ts';
import type { Monitor, Vitals } from './monitor.ts';

const OUTCOME_CODES = { unknown: -1, ok: 0, warn: 1, critical: 2 };
/** By a table's last verdict, since its state changes only with one. */
const stateSizes = new WeakMap<object, number>();

export function checkerMetrics(monitor: Monitor): Metric[] {
  const nowMs = monitor.context.now();
  const tables = monitor.owned().flatMap(([table, vitals]) => {
    const { step } = vitals;
    return step ? [{ table, vitals, step, ...step.parts, state: step.parts.engine.save() }] : [];
  });
  type Watched = (typeof tables)[number];
  const many = (name: string, help: string, samplesOf: (each: Watched) => Sample[]): Metric => ({
    name: `sentinel_${name}`,
    help,
    samples: tables.flatMap((each) =>
      samplesOf(each).map(([labels, value]): Sample => [{ table: each.table, ...labels }, value]),
    ),
  });
  const one = (name: string, help: string, read: (each: Watched) => Sample[1]): Metric =>
    many(name, help, (each) => [[{}, read(each)]]);
  const byCheck = (name: string, help: string, read: (result: CheckResult) => Sample[1]): Metric =>
    many(name, help, ({ vitals }) => checkSamples(vitals, read));
  const by = (label: string, counts: object): Sample[] =>
    Object.entries(counts).map(([key, count]) => [{ [label]: key }, count]);

  return [
    many('table_status', "1 for the status of the table's last verdict.", ({ step: { status } }) =>
      status ? STATUSES.map((each) => [{ status: each }, +(each === status)]) : [],
    ),
    one('incidents_open', 'Open incidents.', ({ state }) => state.judge?.incidents.length ?? 0),
    byCheck('check_value', 'What the check measured in the last window.', ({ value }) => value),
    byCheck('check_reference', 'What it was compared with.', ({ reference }) => reference),
    byCheck(
      'check_outcome',
      '0 ok, 1 warn, 2 critical, -1 unknown.',
      ({ outcome }) => OUTCOME_CODES[outcome],
    ),
    one('judged_through_timestamp_seconds', 'The end of the last judged window.', ({ state, engine }) =>
      state.closedThroughMs === null || engine.table.static ? null : state.closedThroughMs / SECOND_MS,
    ),
    one('checker_lag_offsets', 'Offsets that the checker has not read.', ({ vitals }) => vitals.lag),
    one(
      'checker_behind_seconds',
      'How long the checker has had unread offsets. 0 when it is caught up.',
      ({ vitals }) => vitals.behindMs(nowMs) / SECOND_MS,
    ),
    one(
      'checker_last_step_timestamp_seconds',
      'When the checker last looked at the topic.',
      ({ vitals }) => vitals.steppedMs / SECOND_MS,
    ),
    one(
      'feed_silence_seconds',
      'How long nothing had arrived when the checker last looked. 0 while it is behind.',
      ({ vitals, closer }) => {
        const { lastMs } = closer.state.table;
        return vitals.lag > 0 ? 0 : lastMs && Math.max(0, vitals.steppedMs - lastMs) / SECOND_MS;
      },
    ),
    one('feed_stale', '1 while an incident about freshness is open.', ({ state }) => {
      const culprits = state.judge?.incidents.flatMap(({ culprits }) => culprits) ?? [];
      return +culprits.some(({ id }) => id.startsWith('freshness'));
    }),
    one('offsets_read_total', 'Offsets read: the throughput.', ({ vitals }) => vitals.read),
    many('records_total', 'Records in verdicts, by how they were booked.', ({ vitals }) =>
      by('kind', vitals.records),
    ),
    many('windows_total', 'Verdicts, by status.', ({ vitals }) => by('status', vitals.windows)),
    one('state_bytes', "The checks' state as JSON, and the keys that they remember.", ({ step, vitals }) =>
      stateBytes(step, vitals),
    ),
    one('open_windows', 'Windows that wait for their close.', ({ engine }) => engine.windows.size),
    one('pending_records', 'Records in those windows.', ({ engine }) => engine.pending),
  ];
}

/** Two checks of a column may share a name. Later ones are numbered, or their series would collide. */
function checkSamples({ verdict }: Vitals, read: (result: CheckResult) => Sample[1]): Sample[] {
  const seen = new Map<string, number>();
  return (verdict?.checks ?? []).map((result) => {
    const { check, column = '' } = result;
    const count = (seen.get(`${check} ${column}`) ?? 0) + 1;
    seen.set(`${check} ${column}`, count);
    return [{ check: count > 1 ? `${check}#${count}` : check, column }, read(result)];
  });
}

function stateBytes({ parts }: Step, { verdict }: Vitals): number {
  const bytes = stateSizes.get(verdict ?? parts) ?? Buffer.byteLength(JSON.stringify(parts.engine.save()));
  stateSizes.set(verdict ?? parts, bytes);
  const { keys, parents } = parts.engine;
  return [...parents.values()].reduce((sum, parent) => sum + parent.bytes, bytes + keys.bytes);
}
