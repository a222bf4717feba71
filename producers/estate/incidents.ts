import { DAY_MS, HOUR_MS, MINUTE_MS } from '../../src/core/time/zone.ts';
import { Random, randomFor } from './random.ts';
import { INCIDENT_KINDS, type IncidentKind, type Settings } from './settings.ts';
import { byTable, TABLE_NAMES, TABLES, type TableName } from './tables.ts';
import { floorTo, LAST_DEADLINE_MS, landingNear } from './time.ts';

export interface Span {
  readonly startMs: number;
  readonly endMs: number;
}

/** Its span is the whole windows whose rows it touches. */
export interface Incident extends Span {
  readonly kind: IncidentKind;
  readonly table: TableName;
  readonly column?: string;
  /** The check that is meant to catch it. */
  readonly check: string;
  /** From 1. */
  readonly day: number;
  /**
   * partial, double: the factor on rows. schema, orphans: the share of rows hit.
   * price: the rise in the log-mean. outage: the hours from `onsetMs` to `landsMs`.
   */
  readonly size: number;
  /** When it reaches the feed: in the daily cadence, when the load lands or, in an outage, should have. */
  readonly onsetMs: number;
  /** For an outage: when the held rows arrive. */
  readonly landsMs?: number;
}

export interface Plan {
  readonly incidents: readonly Incident[];
  /** By day from 0: when each daily load is due. */
  readonly dueMs: readonly Record<TableName, number>[];
}

interface KindSpec {
  readonly check: string;
  readonly tables: readonly TableName[];
  /** For an outage, the hour at which the rows land. */
  readonly sizes: readonly [low: number, high: number];
}

const KINDS: Record<IncidentKind, KindSpec> = {
  partial: { check: 'volume', tables: TABLE_NAMES, sizes: [0.6, 0.6] },
  schema: { check: 'nulls', tables: TABLE_NAMES, sizes: [0.1, 1] },
  double: { check: 'duplicates', tables: TABLE_NAMES, sizes: [2, 2] },
  outage: { check: 'freshness', tables: TABLE_NAMES, sizes: [7, 11] },
  price: { check: 'drift', tables: TABLE_NAMES.filter((table) => TABLES[table].amounts), sizes: [0.15, 0.6] },
  orphans: { check: 'orphans', tables: ['payments'], sizes: [0.003, 0.053] },
};

const STORM = { firstDay: 20, lastDay: 33, factor: 4 };
export const EARLIEST_LANDING_MS = 5 * HOUR_MS + 15 * MINUTE_MS;

export function planIncidents(settings: Settings): Plan {
  const random = new Random(settings.seed);
  const landings = randomFor(settings.seed, 'landings');
  const incidents: Incident[] = [];
  const dueMs: Record<TableName, number>[] = [];
  for (let day = 1; day <= settings.days; day++) {
    const earliestMs = settings.startMs + (day - 1) * DAY_MS + EARLIEST_LANDING_MS;
    const due = byTable(() => landingNear(earliestMs + landings.below(HOUR_MS)));
    dueMs.push(due);
    const stormy = settings.storm && day >= STORM.firstDay && day <= STORM.lastDay;
    for (const kind of INCIDENT_KINDS) {
      const strikes = random.chance(settings.probabilities[kind] * (stormy ? STORM.factor : 1));
      // Drawn whether or not it strikes, so that one probability leaves the other incidents as they were.
      const table = random.pick(KINDS[kind].tables);
      const details = new Random(random.seed());
      if (strikes) incidents.push(drawIncident(settings, { kind, table, day }, due[table], details));
    }
  }
  return { incidents, dueMs };
}

function drawIncident(
  settings: Settings,
  what: Pick<Incident, 'kind' | 'table' | 'day'>,
  dueMs: number,
  random: Random,
): Incident {
  const { check, sizes } = KINDS[what.kind];
  const { nulls, amounts } = TABLES[what.table];
  const columns: Partial<Record<IncidentKind, string>> = {
    schema: random.pick(nulls).column,
    price: amounts?.column,
    orphans: 'invoice_id',
  };
  const base = { ...what, check, column: columns[what.kind], size: random.between(...sizes) };
  const { windowMs } = settings;
  const midnightMs = floorTo(dueMs, DAY_MS);
  const lengthMs = floorTo(random.between(2, 6) * HOUR_MS, windowMs);
  const wholeDay = { startMs: midnightMs, endMs: midnightMs + DAY_MS, onsetMs: dueMs };

  if (what.kind !== 'outage') {
    if (settings.cadence === 'daily') return { ...base, ...wholeDay };
    const startMs = midnightMs + floorTo(random.between(HOUR_MS, 23 * HOUR_MS - lengthMs), windowMs);
    return { ...base, startMs, endMs: startMs + lengthMs, onsetMs: startMs };
  }

  let landsMs = landingNear(midnightMs + base.size * HOUR_MS);
  // Rows that miss the last deadline are booked to the next day, and the last day has none.
  const lastLoad = settings.cadence === 'daily' && what.day === settings.days;
  if (lastLoad && landsMs > midnightMs + LAST_DEADLINE_MS) landsMs -= 2 * HOUR_MS;
  const endMs = floorTo(landsMs, windowMs) + windowMs;
  const startMs = endMs - windowMs - lengthMs;
  const span = settings.cadence === 'daily' ? wholeDay : { startMs, endMs, onsetMs: startMs };
  return { ...base, ...span, landsMs, size: (landsMs - span.onsetMs) / HOUR_MS };
}

export function overlaps(one: Span, other: Span): boolean {
  return one.startMs < other.endMs && other.startMs < one.endMs;
}

export function covers(span: Span, timeMs: number): boolean {
  return span.startMs <= timeMs && timeMs < span.endMs;
}

export type Faults = Partial<Record<IncidentKind, Incident>>;

/** The incidents that touch one window of a table. */
export function faultsAt(incidents: readonly Incident[], table: TableName, windowStartMs: number): Faults {
  const active = incidents.filter((incident) => incident.table === table && covers(incident, windowStartMs));
  return Object.fromEntries(active.map((incident) => [incident.kind, incident]));
}
