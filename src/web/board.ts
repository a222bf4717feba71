/** Takes a contract's events, from topics or from a job, and gives what the views show. */
import type { Contract } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import type { SentinelEvent, Status } from '../core/events.ts';
import { isTrusted, standing } from '../core/policy/standing.ts';
import { gatedTopics } from '../runtime/state/topics.ts';
import { type Surroundings, storyOf } from '../sinks/story.ts';
import { Archive } from './archive.ts';
import { IncidentLog, sinceMsOf } from './incident-log.ts';
import type { IncidentView, Overview, TableView } from './model.ts';
import { lastWindow } from './strips.ts';

const KEPT_INCIDENTS = 1000;

export class Board {
  readonly archive: Archive;
  /** By table: the status in its checkpoint, for one whose last verdict is too old to have been read. */
  readonly lastKnown = new Map<string, Status>();
  readonly incidents = new IncidentLog(KEPT_INCIDENTS);

  /** Without `command`, there is no checker to talk to, and an incident offers only its replay. */
  constructor(
    readonly contract: Contract,
    budgetBytes: number,
    private readonly command?: Surroundings['command'],
  ) {
    this.archive = new Archive(budgetBytes);
  }

  add(event: SentinelEvent, json?: string): void {
    if (!this.contract.tables.has(event.table)) return;
    if (event.type === 'verdict') this.archive.add(event, json);
    if (event.type === 'alert') this.incidents.add(event);
  }

  overview(): Overview {
    const { name, paging, tables, lineage } = this.contract;
    const incidents = this.incidents.list().map((each) => ({ ...each, commands: this.commandsOf(each) }));
    const open = incidents.filter(({ resolved }) => !resolved);
    return {
      name,
      timezone: paging.timezone,
      tables: [...tables.values()].map((table) => this.viewOf(table, open)),
      incidents,
      lineage: { nodes: [...lineage.nodes.values()], edges: lineage.edges },
      sheets: [],
      omitted: { windows: this.archive.dropped, incidents: this.incidents.dropped, unreadable: 0 },
    };
  }

  private viewOf(table: Table, open: readonly IncidentView[]): TableView {
    const { pages, counts } = this.archive.summary(table.name);
    const strips = pages.flatMap((page) => page.strips);
    const own = open.filter((incident) => incident.table === table.name);
    const sinceMs = Math.min(...own.map(sinceMsOf));
    const trusted = lastWindow(strips, ({ status, startMs }) => startMs < sinceMs && isTrusted(status));
    return {
      name: table.name,
      owner: table.owner,
      static: table.static,
      status: standing(lastWindow(strips)?.status ?? this.lastKnown.get(table.name), own.length > 0),
      trusted: trusted ?? null,
      counts,
      cleanTopic: table.gate ? gatedTopics(table).clean : undefined,
      pages,
    };
  }

  private commandsOf({ alerts, resolved }: Omit<IncidentView, 'commands'>): IncidentView['commands'] {
    const { contract, command } = this;
    const [opening] = alerts;
    if (resolved || !command) return [[resolved ? 'Replay' : 'Run next', opening.replay]];
    const { severity } = alerts[alerts.length - 1];
    return [...storyOf({ alert: { ...opening, severity }, opening }, { contract, command }).commands];
  }
}
