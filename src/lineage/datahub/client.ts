/** DataHub's metadata service, spoken to as its Python SDK does. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Contract } from '../../core/contract/contract.ts';
import type { DataHubSettings } from '../../core/lineage/catalog-settings.ts';
import { SECOND_MS } from '../../core/time/zone.ts';
import { quoted, Server } from '../server.ts';
import { typeOf } from './urns.ts';

const PROPOSALS_AT_ONCE = 100;
const REQUESTS_AT_ONCE = 8;
const READ_AGAIN_MS = 250;

export interface Proposal {
  readonly urn: string;
  readonly aspect: string;
  readonly value: object;
  /** `value` is a JSON patch, which the server applies to what it has. */
  readonly isPatch?: boolean;
}

export class DataHub {
  private readonly server: Server;

  constructor(
    contract: Contract,
    readonly settings: DataHubSettings,
    private readonly signal?: AbortSignal,
  ) {
    this.server = new Server(contract, 'datahub', settings, signal);
  }

  async query<Data>(query: string, variables: object): Promise<Data> {
    type Answer = { data?: Data; errors?: { message: string }[] };
    const { data, errors = [] } = (await this.ask<Answer>('api/graphql', { query, variables })) ?? {};
    if (data && errors.length === 0) return data;
    throw this.server.fault('schema', `refused a query${quoted(errors[0]?.message ?? '')}`);
  }

  /** Undefined if the entity has no such aspect. */
  async read<Value>(urn: string, aspect: string): Promise<Value | undefined> {
    const encoded = encodeURIComponent(urn).replace(
      /[()']/g,
      (mark) => `%${mark.charCodeAt(0).toString(16)}`,
    );
    const answer = await this.ask<{ aspect?: Record<string, Value> }>(
      `aspects/${encoded}?aspect=${aspect}&version=0`,
    );
    return Object.values(answer?.aspect ?? {})[0];
  }

  async exists(urn: string): Promise<boolean> {
    return (await this.read(urn, `${typeOf(urn)}Key`)) !== undefined;
  }

  async readAt<Value>(urn: string, aspect: string, atMs: number): Promise<Value[]> {
    type Answer = { value?: { values?: { aspect: { value: string } }[] } };
    const body = {
      urn,
      entity: typeOf(urn),
      aspect,
      startTimeMillis: atMs,
      endTimeMillis: atMs + 1,
      limit: 10,
    };
    const answer = await this.ask<Answer>('aspects?action=getTimeseriesAspectValues', body);
    return (answer?.value?.values ?? []).map((each) => JSON.parse(each.aspect.value));
  }

  async propose(all: readonly Proposal[]): Promise<void> {
    for (let from = 0; from < all.length; from += PROPOSALS_AT_ONCE) {
      const proposals = all.slice(from, from + PROPOSALS_AT_ONCE).map(({ urn, aspect, value, isPatch }) => ({
        entityType: typeOf(urn),
        entityUrn: urn,
        changeType: isPatch ? 'PATCH' : 'UPSERT',
        aspectName: aspect,
        aspect: {
          contentType: isPatch ? 'application/json-patch+json' : 'application/json',
          value: asBytes(value),
        },
      }));
      await this.ask('aspects?action=ingestProposalBatch', { proposals, async: 'false' });
    }
  }

  /** Writes, and reads back. */
  async write(
    proposal: Proposal,
    isStored = (stored: unknown) => holds(stored, proposal.value),
  ): Promise<void> {
    await this.propose([proposal]);
    await this.confirm(proposal, async () => isStored(await this.read(proposal.urn, proposal.aspect)));
  }

  /** Time series are indexed a moment after they are accepted, so it asks until the timeout. */
  async confirm({ urn, aspect }: Proposal, isStored: () => Promise<boolean>): Promise<void> {
    const untilMs = performance.now() + (this.settings.timeout ?? 10 * SECOND_MS);
    while (!(await isStored())) {
      if (performance.now() > untilMs)
        throw this.server.fault('busy', `accepted ${aspect} of ${urn}, but does not give it back`);
      await sleep(READ_AGAIN_MS, undefined, { signal: this.signal });
    }
  }

  private async ask<Answer>(path: string, body?: object): Promise<Answer | undefined> {
    const { root } = this.server;
    const url = new URL(`${root.origin}${root.pathname.replace(/\/*$/, '/')}${path}`);
    const headers = { 'x-restli-protocol-version': '2.0.0' };
    const text = await this.server.ask(url, { body, headers, mayBeMissing: body === undefined });
    try {
      return text ? JSON.parse(text) : undefined;
    } catch {
      throw this.server.fault('usage', 'did not answer in JSON, as its metadata service would', 'url');
    }
  }
}

/** Whether `stored` has all of `wanted`. The server adds defaults and stamps of its own. */
export function holds(stored: unknown, wanted: unknown): boolean {
  if (typeof wanted !== 'object' || wanted === null) return stored === wanted;
  if (typeof stored !== 'object' || stored === null) return false;
  if (Array.isArray(wanted) && wanted.length !== (stored as unknown[]).length) return false;
  return Object.entries(wanted).every(
    ([key, part]) => part === undefined || holds((stored as Record<string, unknown>)[key], part),
  );
}

export async function inParallel<Item>(
  items: readonly Item[],
  work: (item: Item) => Promise<void>,
): Promise<void> {
  const queue = [...items].reverse();
  const worker = async (): Promise<void> => {
    try {
      for (let item = queue.pop(); item !== undefined; item = queue.pop()) await work(item);
    } finally {
      // After a failure, the others start nothing new.
      queue.length = 0;
    }
  };
  await Promise.all(Array.from({ length: REQUESTS_AT_ONCE }, worker));
}

/** Rest.li takes the aspect as bytes, one to a character, so all beyond ASCII is escaped. */
function asBytes(value: object): string {
  return JSON.stringify(value).replace(
    /[\u0080-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
