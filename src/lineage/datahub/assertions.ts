/** Check results as DataHub's custom assertions: one for each check, with a run for each window. */
import type { Contract } from '../../core/contract/contract.ts';
import type { Outcome } from '../../core/events.ts';
import type { Judgement, Publisher, TitledResult } from '../results.ts';
import { stableId } from '../store.ts';
import { type DataHub, holds, inParallel, type Proposal } from './client.ts';
import { tableUrn } from './urns.ts';

/** DataHub has no WARN. `INIT` is its word for a check that cannot judge yet. */
const RESULTS: Record<Outcome, { type: string; severity?: string }> = {
  ok: { type: 'SUCCESS' },
  warn: { type: 'FAILURE', severity: 'LOW' },
  critical: { type: 'FAILURE', severity: 'HIGH' },
  unknown: { type: 'INIT' },
};

export function assertionPublisher(contract: Contract, hub: DataHub): Publisher {
  const defined = new Set<string>();
  return async (batch) => {
    const definitions = new Map<string, Proposal>();
    const runs = new Map<string, Proposal>();
    const newest = new Map<string, Run>();
    for (const judgement of batch) {
      const entity = tableUrn(contract, hub.settings, judgement.table);
      for (const result of judgement.results) {
        const urn = `urn:li:assertion:sentinel-${stableId(contract.name, judgement.table.name, entity, result.title)}`;
        if (!defined.has(urn)) definitions.set(urn, definitionOf(urn, entity, result));
        const run = runOf(urn, entity, judgement, result);
        runs.set(`${urn} ${judgement.atMs}`, run);
        newest.set(urn, run);
      }
    }
    await inParallel([...definitions.values()], async (definition) => {
      const stored = await hub.read<object>(definition.urn, definition.aspect);
      if (!holds(stored, definition.value))
        await hub.write({ ...definition, value: { ...stored, ...definition.value } });
      defined.add(definition.urn);
    });
    await hub.propose([...runs.values()]);
    await inParallel([...newest.values()], (run) => {
      const { timestampMillis, runId, result } = run.value;
      // Not the whole of it: the server keeps `actualAggValue` in 32 bits.
      const wanted = { runId, result: { type: result.type, nativeResults: result.nativeResults } };
      return hub.confirm(run, async () =>
        (await hub.readAt(run.urn, run.aspect, timestampMillis)).some((stored) => holds(stored, wanted)),
      );
    });
  };
}

function definitionOf(urn: string, entity: string, { check, title }: TitledResult): Proposal {
  const value = {
    type: 'CUSTOM',
    description: `Stream Sentinel: ${title}`,
    customAssertion: { type: check, entity },
    source: { type: 'EXTERNAL' },
  };
  return { urn, aspect: 'assertionInfo', value };
}

type Run = ReturnType<typeof runOf>;

function runOf(urn: string, entity: string, { verdict, atMs }: Judgement, result: TitledResult) {
  const { outcome, reason, count, value, reference } = result;
  const nativeResults = {
    outcome,
    reason,
    count: String(count),
    reference: reference?.toString(),
    status: verdict.status,
  };
  return {
    urn,
    aspect: 'assertionRunEvent',
    value: {
      timestampMillis: atMs,
      runId: verdict.id,
      assertionUrn: urn,
      asserteeUrn: entity,
      status: 'COMPLETE',
      result: {
        ...RESULTS[outcome],
        rowCount: verdict.rows,
        actualAggValue: value ?? undefined,
        nativeResults,
      },
    },
  };
}
