/** A verdict as a run event whose input carries the two data-quality facets. */
import { iso } from '../../core/time/duration.ts';
import type { Judgement, TitledResult } from '../results.ts';
import { stableId } from '../store.ts';

export const PRODUCER = 'urn:stream-sentinel:checker';
const SPEC = 'https://openlineage.io/spec';

function facet(version: string, name: string): object {
  return { _producer: PRODUCER, _schemaURL: `${SPEC}/facets/${version}/${name}.json#/$defs/${name}` };
}

export function runEventOf({ table, verdict, atMs, results }: Judgement, namespace: string): object {
  const nulls = results.filter(({ check, where, by }) => check === 'nulls' && !where && !by);
  const inputFacets = {
    dataQualityAssertions: {
      ...facet('1-1-0', 'DataQualityAssertionsDatasetFacet'),
      // The facet has no third answer, and a check that says `unknown` has not passed.
      assertions: results.filter(({ outcome }) => outcome !== 'unknown').map(assertionOf),
    },
    dataQualityMetrics: {
      ...facet('1-0-3', 'DataQualityMetricsInputDatasetFacet'),
      rowCount: verdict.rows + verdict.late + verdict.badTime,
      columnMetrics: Object.fromEntries(nulls.map(({ column, count }) => [column, { nullCount: count }])),
    },
  };
  return {
    eventType: 'COMPLETE',
    eventTime: iso(atMs),
    producer: PRODUCER,
    schemaURL: `${SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent`,
    run: { runId: uuidOf(stableId(verdict.id, verdict.revision)) },
    job: { namespace: 'stream-sentinel', name: `${verdict.name}.${table.name}` },
    inputs: [{ namespace, name: table.topic, inputFacets }],
    outputs: [],
  };
}

function assertionOf({
  check,
  title,
  column,
  outcome,
  severity,
  reason,
  value,
  reference,
}: TitledResult): object {
  return {
    assertion: check,
    name: title,
    column,
    success: outcome === 'ok',
    severity: outcome === 'warn' || severity === 'S0' || severity === 'S1' ? 'warn' : 'error',
    description: reason,
    actual: value?.toString(),
    expected: reference?.toString(),
  };
}

/** Version 8 of RFC 9562, which leaves the bits to the maker. */
function uuidOf(hex: string): string {
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-8$3-8$4-');
}
