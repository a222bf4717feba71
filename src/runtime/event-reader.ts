/** Reads back what a contract has published, in either format. Other names may share its topics. */
import type { Logger } from 'pino';
import type { Bus } from '../bus/port.ts';
import type { Contract } from '../core/contract/contract.ts';
import { hasCode } from '../core/errors.ts';
import type { SentinelEvent } from '../core/events.ts';
import { cloudEventType, decodeEvent, EVENT_TOPICS } from './event-format.ts';
import { type TailOptions, type TailRecord, TopicTail } from './topic-tail.ts';

type Kind = SentinelEvent['type'];

export interface Written<Wanted extends Kind> {
  readonly event: Extract<SentinelEvent, { type: Wanted }>;
  /** By the real clock. */
  readonly writtenMs: number;
  /** The event as it was written, if that was as JSON. */
  readonly json?: Buffer | null;
}

export class EventReader<Wanted extends Kind> {
  /** Records of this contract that could not be decoded. Each was logged and passed over. */
  unreadable = 0;
  readonly tail: TopicTail;
  private readonly name: string;
  private readonly log: Logger | undefined;

  constructor(
    { bus, contract }: { readonly bus: Bus; readonly contract: Contract },
    private readonly kinds: readonly Wanted[],
    options: TailOptions & { readonly log?: Logger } = {},
  ) {
    const topics = kinds.map((kind) => contract.topics[EVENT_TOPICS[kind]]);
    this.tail = new TopicTail(bus, topics, options);
    this.name = contract.name;
    this.log = options.log;
  }

  async poll(waitMs: number): Promise<Written<Wanted>[]> {
    return (await this.tail.poll(waitMs)).flatMap((record) => this.decode(record));
  }

  async *toEnd(settled = false): AsyncGenerator<Written<Wanted>> {
    for await (const records of this.tail.toEnd(settled))
      for (const record of records) yield* this.decode(record);
  }

  private decode(record: TailRecord): Written<Wanted>[] {
    const header = (wanted: string): string => String(record.headers.find(([name]) => name === wanted)?.[1]);
    const kind = this.kinds.find((each) => cloudEventType(each) === header('ce_type'));
    if (!kind || header('ce_source') !== `/stream-sentinel/${this.name}`) return [];
    try {
      const event = decodeEvent(record) as Written<Wanted>['event'];
      const json = header('content-type') === 'application/json' ? record.value : undefined;
      return event?.type === kind && event.name === this.name
        ? [{ event, writtenMs: record.timestamp, json }]
        : [];
    } catch (error) {
      if (!hasCode(error, 'corrupt')) throw error;
      this.unreadable++;
      this.log?.error({ topic: record.topic }, error.message);
      return [];
    }
  }
}
