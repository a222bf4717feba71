/** What every view is drawn from, and what follows from it across tables. */
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Status } from '../../core/events.ts';
import { Lineage } from '../../core/lineage/graph.ts';
import { taintedBy } from '../../core/lineage/impact.ts';
import { Zone } from '../../core/time/zone.ts';
import type { IncidentView, Overview, TableView } from '../model.ts';
import { Clock } from './format.ts';

export interface Scene extends Overview {
  readonly clock: Clock;
  readonly graph: Lineage;
  readonly open: IncidentView[];
  readonly byName: ReadonlyMap<string, TableView>;
  /** For each node that is downstream of some: the quarantined tables. */
  readonly tainted: ReadonlyMap<string, TableView[]>;
  refresh(): Promise<void>;
}

export const SceneContext = createContext<Scene | undefined>(undefined);

export function useScene(): Scene {
  const scene = useContext(SceneContext);
  if (!scene) throw new Error('A view was drawn outside the app.');
  return scene;
}

export function sceneOf(overview: Overview, refresh: Scene['refresh']): Scene {
  const graph = new Lineage(overview.lineage.nodes, overview.lineage.edges);
  const tainted = taintedBy(
    graph,
    overview.tables.filter(({ status }) => isQuarantined(status)),
  );
  return {
    ...overview,
    clock: new Clock(Zone.named(overview.timezone)),
    graph,
    open: overview.incidents.filter(({ resolved }) => !resolved),
    byName: new Map(overview.tables.map((table) => [table.name, table])),
    tainted,
    refresh,
  };
}

export function isQuarantined(status: Status | null): boolean {
  return status === 'CRITICAL' || status === 'QUARANTINED';
}
