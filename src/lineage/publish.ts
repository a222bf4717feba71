/** Carries verdicts to the catalogues. Each has its own place in the topic, so one that is down holds up no other. */
import { stat } from 'node:fs/promises';
import { z } from 'zod';
import type { Contract } from '../core/contract/contract.ts';
import { contractError } from '../core/contract/problems.ts';
import { SentinelError } from '../core/errors.ts';
import { STATUSES, type Verdict } from '../core/events.ts';
import type { Source } from '../core/lineage/merge.ts';
import { formatDuration } from '../core/time/duration.ts';
import { MINUTE_MS, SECOND_MS } from '../core/time/zone.ts';
import { rest } from '../runtime/alarm.ts';
import { EventReader, type Written } from '../runtime/event-reader.ts';
import type { Context } from '../runtime/task.ts';
import type { Bookmarks } from '../runtime/topic-tail.ts';
import { assertionPublisher } from './datahub/assertions.ts';
import { DataHub } from './datahub/client.ts';
import { valuesIn } from './event-files.ts';
import type { Place } from './load.ts';
import { openLineagePublisher } from './openlineage/emit.ts';
import { judgementOf, type Publisher } from './results.ts';
import { Drawer } from './store.ts';

const VERDICTS_AT_ONCE = 200;

const verdictShape = z.object({
  id: z.string(),
  table: z.string(),
  end: z.iso.datetime(),
  status: z.enum(STATUSES),
  rows: z.int(),
  checks: z.array(z.object({ check: z.string(), outcome: z.enum(['ok', 'warn', 'critical', 'unknown']) })),
});

export class Outlet {
  /** Verdicts sent. */
  sent = 0;

  private constructor(
    readonly catalog: Source,
    private readonly contract: Contract,
    private readonly publish: Publisher,
  ) {}

  static allOf(contract: Contract, broker: string | undefined, signal?: AbortSignal): Outlet[] {
    const { datahub } = contract.catalogs;
    const emit = openLineagePublisher(contract, broker, signal);
    const assert = datahub?.write && assertionPublisher(contract, new DataHub(contract, datahub, signal));
    const outlets = [
      ...(assert ? [new Outlet('datahub', contract, assert)] : []),
      ...(emit ? [new Outlet('openlineage', contract, emit)] : []),
    ];
    if (outlets.length > 0) return outlets;
    const message = 'names no catalogue to write to. Add datahub.url, openlineage.url or openlineage.file.';
    throw contractError([{ at: ['lineage'], message }], contract.locate);
  }

  /** A file of what `check --json` printed. */
  sendFile(file: string): Promise<void> {
    return this.send(verdictsIn(file, this.contract));
  }

  /** From where it last stopped, or else from `sinceMs`. Unless `untilEnd`, it goes on until the signal aborts. */
  async sendTopic(
    context: Context,
    { folder, log, signal }: Required<Place>,
    { sinceMs, isRewound, untilEnd }: { sinceMs: number; isRewound: boolean; untilEnd?: boolean },
  ): Promise<void> {
    const drawer = new Drawer<Bookmarks>(this.contract, folder, 'published');
    const key = [this.catalog, this.contract.kafka?.brokers];
    let from = isRewound ? undefined : await drawer.get(key);
    for (let failures = 0; !signal.aborted; ) {
      const reader = new EventReader(context, ['verdict'], from ? { from, log } : { sinceMs, log });
      const keep = async (): Promise<void> => {
        const { bookmarks } = reader.tail;
        if (JSON.stringify(bookmarks) !== JSON.stringify(from)) await drawer.put(key, bookmarks);
        from = structuredClone(bookmarks);
        failures = 0;
      };
      try {
        if (untilEnd) return await this.send(reader.toEnd()).then(keep);
        while (!signal.aborted) await this.send(await reader.poll(SECOND_MS)).then(keep);
      } catch (error) {
        if (signal.aborted) return;
        if (untilEnd || !(error instanceof SentinelError && error.retriable)) throw error;
        const waitMs = Math.min(MINUTE_MS, SECOND_MS * 2 ** failures++);
        log.warn(`${error.message} Next try in ${formatDuration(waitMs)}.`);
        await rest(waitMs, signal);
      }
    }
  }

  private async send(
    verdicts: AsyncIterable<Written<'verdict'>> | Iterable<Written<'verdict'>>,
  ): Promise<void> {
    const batch: ReturnType<typeof judgementOf>[] = [];
    const flush = async (): Promise<void> => {
      if (batch.length > 0) await this.publish(batch);
      this.sent += batch.splice(0).length;
    };
    for await (const { event, writtenMs } of verdicts) {
      const table = this.contract.tables.get(event.table);
      if (table) batch.push(judgementOf(table, event, writtenMs));
      if (batch.length === VERDICTS_AT_ONCE) await flush();
    }
    await flush();
  }
}

async function* verdictsIn(file: string, { tables }: Contract): AsyncGenerator<Written<'verdict'>> {
  const { mtimeMs } = await stat(file).catch(() => ({ mtimeMs: 0 }));
  for await (const { value, where } of valuesIn(file)) {
    if ((value as Verdict | null)?.type !== 'verdict') continue;
    if (!tables.has(verdictShape.safeParse(value).data?.table ?? ''))
      throw new SentinelError(
        'file',
        `${where} is not a verdict on a table of this contract. Give what "check --json" printed.`,
      );
    yield { event: value as Verdict, writtenMs: Math.floor(mtimeMs) };
  }
}
