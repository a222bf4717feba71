/** What `sentinel pager` tells Prometheus. docs/runbook.md lists the same. */
import { SECOND_MS } from '../core/time/zone.ts';
import type { Metric, Sample } from '../runtime/health/endpoints.ts';
import { HOLDS } from './dispatcher.ts';
import type { Delivery, Lane } from './lane.ts';
import type { Shift } from './shift.ts';

export type DeliveryCounts = ReadonlyMap<string, Record<Delivery['outcome'], number>>;

/** A pager on standby has no shift. */
export function pagerMetrics(shift: Shift | undefined, counts: DeliveryCounts, nowMs: number): Metric[] {
  const metric = (name: string, help: string, samples: Sample[]): Metric => ({
    name: `sentinel_pager_${name}`,
    help,
    samples,
  });
  const bySink = (read: (lane: Lane) => number): Sample[] =>
    shift?.lanes.map((lane) => [{ sink: lane.sink.name }, read(lane)]) ?? [];
  const waitedMs = ({ queue }: Lane): number =>
    nowMs - (queue.entries.values().next().value?.queuedMs ?? nowMs);
  const holds = shift?.dispatcher.holds(nowMs);
  return [
    metric('active', '1 for the pager in charge, 0 for one on standby.', [[{}, shift ? 1 : 0]]),
    metric(
      'deliveries_total',
      'Requests, by outcome.',
      [...counts].flatMap(([sink, outcomes]) =>
        Object.entries(outcomes).map(([outcome, count]): Sample => [{ sink, outcome }, count]),
      ),
    ),
    metric(
      'queued_messages',
      'Messages that the sink has not accepted.',
      bySink(({ queue }) => queue.entries.size),
    ),
    metric(
      'queue_age_seconds',
      'How long the oldest has waited.',
      bySink((lane) => waitedMs(lane) / SECOND_MS),
    ),
    metric(
      'sink_up',
      '0 if the last request to the sink failed.',
      bySink(({ problem }) => +!problem),
    ),
    metric('incidents_open', 'Open incidents.', [[{}, shift?.dispatcher.incidents.entries.size]]),
    metric(
      'incidents_held',
      'Incidents whose pages wait, by why.',
      HOLDS.map((hold) => [{ hold }, holds?.filter((each) => each.hold === hold).length]),
    ),
    metric('unreadable_alerts_total', 'Alerts that could not be decoded.', [[{}, shift?.alerts.unreadable]]),
    metric(
      'heartbeat_age_seconds',
      "How long ago the table's checker was last heard.",
      [...(shift?.lookout.beats ?? [])].map(([table, { heardMs }]) => [
        { table },
        (nowMs - heardMs) / SECOND_MS,
      ]),
    ),
  ];
}
