/** What the pager knows besides alerts: the checkers' heartbeats, and the silences that people have set. */
import type { Bus } from '../bus/port.ts';
import type { Contract } from '../core/contract/contract.ts';
import type { Heartbeat } from '../runtime/health/heartbeat.ts';
import { readNote } from '../runtime/state/notes.ts';
import { onCallTopics } from '../runtime/state/topics.ts';
import { type TailRecord, TopicTail } from '../runtime/topic-tail.ts';
import type { Silence } from './silences.ts';

export interface Heard extends Heartbeat {
  /** By the pager's clock, which need not agree with the checker's. */
  readonly heardMs: number;
}

export class Lookout {
  readonly beats = new Map<string, Heard>();
  readonly silences = new Map<string, Silence>();
  private readonly tail: TopicTail;
  private readonly silenceTopic: string;

  constructor(bus: Bus, contract: Contract, only?: 'silences') {
    const { heartbeats, silences } = onCallTopics(contract);
    this.silenceTopic = silences;
    this.tail = new TopicTail(bus, only ? [silences] : [heartbeats, silences]);
  }

  /** Reads what was written before the pager came. */
  async open(nowMs: number): Promise<this> {
    for await (const records of this.tail.toEnd()) this.take(records, (beat) => Math.min(beat.atMs, nowMs));
    return this;
  }

  async refresh(nowMs: number): Promise<void> {
    do this.take(await this.tail.poll(0), () => nowMs);
    while (!this.tail.drained);
  }

  private take(records: readonly TailRecord[], heardMs: (beat: Heartbeat) => number): void {
    for (const record of records) {
      const key = String(record.key);
      if (record.topic === this.silenceTopic) {
        const silence = readNote<Silence>(record);
        if (silence) this.silences.set(key, silence);
        else this.silences.delete(key);
        continue;
      }
      const beat = readNote<Heartbeat>(record);
      // A checker that starts on a new backlog has not taken back what it had caught up with.
      const caughtUpThroughMs = beat?.caughtUpThroughMs ?? this.beats.get(key)?.caughtUpThroughMs ?? null;
      if (beat) this.beats.set(key, { ...beat, caughtUpThroughMs, heardMs: heardMs(beat) });
    }
  }
}
