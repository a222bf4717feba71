/** What is made from what. Data flows along each edge, from `from` to `to`. */

export const NODE_KINDS = ['job', 'table', 'report', 'model'] as const;
export type NodeKind = (typeof NODE_KINDS)[number];

export interface LineageNode {
  /** No other node has it, whatever its kind. */
  readonly name: string;
  readonly kind: NodeKind;
  readonly owner?: string;
  /** In DataHub. */
  readonly urn?: string;
  /** When its data last changed, if that is known. */
  readonly changedAt?: string;
}

export interface Edge {
  readonly from: string;
  readonly to: string;
}

export interface Reached extends LineageNode {
  /** Edges on the shortest path. */
  readonly distance: number;
}

type Neighbours = Map<string, Set<string>>;

export class Lineage {
  readonly nodes: ReadonlyMap<string, LineageNode>;
  private readonly below: Neighbours = new Map();
  private readonly above: Neighbours = new Map();

  /** Both ends of every edge must be among the nodes. */
  constructor(nodes: readonly LineageNode[], edges: readonly Edge[]) {
    this.nodes = new Map(nodes.map((node) => [node.name, node]));
    for (const { from, to } of edges) {
      this.below.set(from, (this.below.get(from) ?? new Set()).add(to));
      this.above.set(to, (this.above.get(to) ?? new Set()).add(from));
    }
  }

  /** Each once. */
  get edges(): Edge[] {
    return [...this.below].flatMap(([from, targets]) => [...targets].map((to) => ({ from, to })));
  }

  /** All that a fault in this node can reach, nearest first and then by name. */
  downstream(name: string): Reached[] {
    return this.walk(name, this.below);
  }

  /** All that this node is made from, nearest first and then by name. */
  upstream(name: string): Reached[] {
    return this.walk(name, this.above);
  }

  /** The names of what it takes its data from directly. */
  sources(name: string): string[] {
    return [...(this.above.get(name) ?? [])].sort();
  }

  /** The names along one cycle, the first repeated at the end. */
  cycle(): string[] | undefined {
    const waiting = new Map([...this.above].map(([name, sources]) => [name, sources.size]));
    const free = [...this.nodes.keys()].filter((name) => !waiting.has(name));
    for (const name of free) {
      waiting.delete(name);
      for (const next of this.below.get(name) ?? []) {
        const left = (waiting.get(next) ?? 0) - 1;
        waiting.set(next, left);
        if (left === 0) free.push(next);
      }
    }
    // Whatever still waits has a source that waits too, so following sources must come round.
    const path = new Set<string>();
    let [name]: (string | undefined)[] = [...waiting.keys()];
    while (name !== undefined && !path.has(name)) {
      path.add(name);
      name = this.sources(name).find((source) => waiting.has(source));
    }
    if (name === undefined) return undefined;
    const backwards = [...path];
    return [...backwards.slice(backwards.indexOf(name)), name].reverse();
  }

  private walk(start: string, neighbours: Neighbours): Reached[] {
    const seen = new Set([start]);
    const reached: Reached[] = [];
    for (let [ring, distance] = [[start], 1]; ring.length > 0; distance++) {
      const next = new Set(ring.flatMap((name) => [...(neighbours.get(name) ?? [])]));
      ring = [...next].filter((name) => !seen.has(name)).sort();
      for (const name of ring) {
        seen.add(name);
        const node = this.nodes.get(name);
        if (node) reached.push({ ...node, distance });
      }
    }
    return reached;
  }
}
