/** Raises the pager's own incidents: a checker that is dead, and one that is behind. Neither blames a feed. */
import { counted } from '../core/checks/wording.ts';
import { HEARTBEAT_MS } from '../core/contract/notify.ts';
import { iso } from '../core/time/duration.ts';
import { roughly } from '../runtime/health/broker-watch.ts';
import type { Tracked } from './dispatcher.ts';
import type { Heard } from './lookout.ts';
import type { PagerAlert } from './sink.ts';
import { listed, type Surroundings } from './story.ts';

export const CHECKER_CHECKS = ['checker.dead', 'checker.behind'] as const;

interface Trouble {
  readonly check: (typeof CHECKER_CHECKS)[number];
  readonly limitMs: number | undefined;
  /** How long the table has had it, and whether that is enough to open an incident. */
  of(table: string): { forMs: number; isSure: boolean } | undefined;
  reason(tables: readonly string[], forMs: number): string;
}

export class Watchdog {
  private readonly troubles: readonly Trouble[];
  private nowMs: number;
  private lookedMs = performance.now();

  /** Silence counts only from `startedMs`, so a checker that starts with the pager has time to speak. */
  constructor(
    private readonly around: Surroundings,
    beats: ReadonlyMap<string, Heard>,
    private startedMs: number,
  ) {
    const { deadAfterMs, behindAfterMs } = around.contract.paging;
    this.nowMs = startedMs;
    const dead: Trouble = {
      check: 'checker.dead',
      limitMs: deadAfterMs,
      of: (table) => {
        const beat = beats.get(table);
        const forMs = this.nowMs - (beat?.heardMs ?? this.startedMs);
        if (deadAfterMs === undefined || (beat && forMs <= deadAfterMs)) return undefined;
        return { forMs, isSure: this.nowMs - this.startedMs > deadAfterMs };
      },
      reason: (tables, forMs) =>
        `no heartbeat for ${roughly(forMs)} from the checker of ${listed(tables)}; it is down or stuck`,
    };
    const behind: Trouble = {
      check: 'checker.behind',
      limitMs: behindAfterMs,
      of: (table) => {
        const beat = beats.get(table);
        if (behindAfterMs === undefined || !beat || beat.lag === 0) return undefined;
        return { forMs: beat.behindMs, isSure: beat.behindMs > behindAfterMs && !dead.of(table) };
      },
      reason: (tables, forMs) => {
        const lag = tables.reduce((sum, table) => sum + (beats.get(table)?.lag ?? 0), 0);
        return `behind on ${listed(tables)} for ${roughly(forMs)}, with ${counted(lag, 'offset')} unread`;
      },
    };
    this.troubles = [dead, behind];
  }

  /** One incident covers all tables, since one dead instance has many. It ends when all of its tables are well. */
  look(nowMs: number, open: Iterable<Tracked>): PagerAlert[] {
    this.nowMs = nowMs;
    // After the pager's own stall, as in a broker outage, the checker gets time to come back too.
    if (performance.now() - this.lookedMs > HEARTBEAT_MS) this.startedMs = nowMs;
    this.lookedMs = performance.now();
    const own = [...open].filter(({ alerts }) => alerts[0].tables);
    return this.troubles.flatMap((trouble) => {
      const last = own.find(({ alerts }) => alerts[0].check === trouble.check)?.alerts.at(-1);
      const ailing = [...this.around.contract.tables.keys()].flatMap((table) => {
        const found = trouble.of(table);
        return found && (found.isSure || last?.tables?.includes(table)) ? [{ table, ...found }] : [];
      });
      if (last && ailing.length === 0) return [this.resolution(last, trouble)];
      if (ailing.every(({ table }) => last?.tables?.includes(table))) return [];
      const forMs = Math.max(...ailing.map((each) => each.forMs));
      const tables = ailing.map(({ table }) => table);
      return [this.alert(trouble, tables, forMs, last)];
    });
  }

  private alert(trouble: Trouble, tables: string[], forMs: number, last: PagerAlert | undefined): PagerAlert {
    const { contract, command } = this.around;
    const at = iso(this.nowMs);
    const start = last?.start ?? iso(Math.floor((this.nowMs - forMs) / 1000) * 1000);
    const incident = last?.incident ?? `${contract.name}/*/${at}/${trouble.check}`;
    const state = last ? 'escalated' : 'opened';
    return {
      ...ownAlert(contract.name, trouble.check),
      id: `${contract.name}/*/${at}/${trouble.check}/${state}`,
      incident,
      state,
      tables: [...new Set([...(last?.tables ?? []), ...tables])],
      at,
      start,
      end: at,
      value: forMs / 1000,
      reference: (trouble.limitMs ?? 0) / 1000,
      reason: trouble.reason(tables, forMs),
      replay: command('status'),
    };
  }

  private resolution(last: PagerAlert, { check, limitMs }: Trouble): PagerAlert {
    const recovery = check === 'checker.dead' ? 'the heartbeat is back' : 'it has caught up';
    const resolution = limitMs === undefined ? 'this is no longer watched' : recovery;
    return { ...last, id: `${last.incident}/resolved`, state: 'resolved', at: iso(this.nowMs), resolution };
  }
}

/** What the alerts have in common that the pager makes itself. */
export function ownAlert(name: string, check: string) {
  const about = { name, table: '*', topic: name, owner: null, offsets: [], backfill: false };
  return {
    type: 'alert',
    ...about,
    severity: 'S2',
    check,
    value: null,
    reference: null,
  } satisfies Partial<PagerAlert>;
}
