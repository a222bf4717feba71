import { Graph, layout } from '@dagrejs/dagre';
import { useMemo } from 'preact/hooks';
import type { Edge } from '../../core/lineage/graph.ts';
import { linkTo } from './place.ts';
import { isQuarantined, useScene } from './scene.ts';

const NODE = { width: 190, height: 46 };
const NAME_CHARACTERS = 23;
/** Laying out more takes seconds, and nobody could read the result. */
const MOST_EDGES = 400;

export function LineageGraph() {
  const { lineage, graph, byName, tainted } = useScene();
  const isBad = (name: string): boolean =>
    tainted.has(name) || isQuarantined(byName.get(name)?.status ?? null);
  const isCut = lineage.edges.length > MOST_EDGES;
  const edges = isCut ? lineage.edges.filter(({ from }) => isBad(from)).slice(0, MOST_EDGES) : lineage.edges;
  // Every poll brings new objects, and the layout should be worked out only when the edges differ.
  const written = JSON.stringify(edges);
  const { width, height, corners } = useMemo(() => arrange(JSON.parse(written)), [written]);
  return (
    <div class="graph">
      {isCut && (
        <p class="muted">
          The graph has {lineage.edges.length} edges. Only those behind a quarantined table are drawn, up to{' '}
          {MOST_EDGES}.
        </p>
      )}
      <svg width={width} height={height} aria-label="Data flows from left to right">
        {edges.map(({ from, to }) => (
          <path
            key={`${from}\n${to}`}
            class={isBad(from) ? 'edge bad' : 'edge'}
            d={curve(corners.get(from), corners.get(to))}
          />
        ))}
        {[...corners].map(([name, { x, y }]) => {
          const table = byName.get(name);
          const own =
            table && (isQuarantined(table.status) || !tainted.has(name))
              ? (table.status ?? 'no verdict')
              : undefined;
          const state = own ?? (tainted.has(name) ? 'AFFECTED' : undefined);
          const box = (
            <g key={name} class={isBad(name) ? 'node bad' : 'node'} transform={`translate(${x} ${y})`}>
              <title>{name}</title>
              <rect {...NODE} rx={table ? 4 : 14} />
              <text x="12" y="19">
                {name.length > NAME_CHARACTERS ? `${name.slice(0, NAME_CHARACTERS - 1)}…` : name}
              </text>
              <text x="12" y="36" class="kind">
                {[graph.nodes.get(name)?.kind, state].filter(Boolean).join(' · ')}
              </text>
            </g>
          );
          return table ? (
            <a key={name} class="node-link" href={linkTo({ view: 'table', table: name })}>
              {box}
            </a>
          ) : (
            box
          );
        })}
      </svg>
    </div>
  );
}

interface Point {
  x: number;
  y: number;
}

function arrange(edges: readonly Edge[]): { width: number; height: number; corners: Map<string, Point> } {
  // The library keeps nodes in plain objects, so it gets numbers and not the contract's names.
  const names = [...new Set(edges.flatMap(({ from, to }) => [from, to]))];
  const graph = new Graph().setGraph({ rankdir: 'LR', nodesep: 14, ranksep: 110, marginx: 2, marginy: 2 });
  for (const at of names.keys()) graph.setNode(String(at), { ...NODE });
  for (const { from, to } of edges) graph.setEdge(String(names.indexOf(from)), String(names.indexOf(to)), {});
  if (edges.length > 0) layout(graph);
  const corners = names.map((name, at): [string, Point] => {
    const { x, y }: Point = graph.node(String(at));
    return [name, { x: x - NODE.width / 2, y: y - NODE.height / 2 }];
  });
  const { width = 0, height = 0 } = graph.graph();
  return { width, height, corners: new Map(corners) };
}

/** From the right side of one box to an arrowhead at the left side of another. */
function curve(from: Point | undefined, to: Point | undefined): string {
  if (!from || !to) return '';
  const [x, y, endX, endY] = [
    from.x + NODE.width,
    from.y + NODE.height / 2,
    to.x - 1,
    to.y + NODE.height / 2,
  ];
  const middle = (x + endX) / 2;
  return `M${x} ${y}C${middle} ${y} ${middle} ${endY} ${endX} ${endY}m-6-4 6 4-6 4`;
}
