/** The reports affected, and the graph that leads to them. */
import { counted } from '../../core/checks/wording.ts';
import { isConsumer } from '../../core/lineage/impact.ts';
import type { TableView } from '../model.ts';
import { LineageGraph } from './lineage-graph.tsx';
import { Badge, Code, Grid, Panel, TableLink, useFirst } from './parts.tsx';
import { useScene } from './scene.ts';

const LISTED = 50;

export function Trusted({ table: { name, trusted, static: isStatic } }: { table: TableView }) {
  const { clock } = useScene();
  if (isStatic) return <>none, as it is judged whole</>;
  if (!trusted) return <>no window that is kept</>;
  return (
    <TableLink table={name} at={trusted.startMs}>
      {clock.period(trusted)}
    </TableLink>
  );
}

export function LineageView() {
  const { graph, tainted, byName, lineage, tables } = useScene();
  const readers = [...graph.nodes.values()]
    .filter(isConsumer)
    .sort((a, b) => +tainted.has(b.name) - +tainted.has(a.name));
  const [shown, more] = useFirst(readers, LISTED);
  if (lineage.edges.length === 0) {
    return (
      <>
        <h1>No lineage yet</h1>
        <Panel title="Say in the contract what reads each table, and incidents will show what they affect">
          <Code
            label="an example"
            text={`lineage:\n  reports:\n    Revenue: { reads: [${tables[0].name}] }`}
          />
        </Panel>
      </>
    );
  }
  const affected = readers.filter(({ name }) => tainted.has(name)).length;
  const noun = readers.every(({ kind }) => kind === 'report') ? 'report' : 'downstream reader';
  const rows = shown.map(({ name, kind, owner }) => {
    const broken = tainted.get(name) ?? [];
    const sources = graph.upstream(name).flatMap((node) => byName.get(node.name) ?? []);
    const isBlind = sources.length === 0 || sources.some(({ status }) => status === null);
    return [
      <span key="name">
        <strong>{name}</strong>{' '}
        <span class="muted">{[kind !== 'report' && kind, owner].filter(Boolean).join(', ')}</span>
      </span>,
      <Badge key="state" level={broken.length > 0 ? 'critical' : isBlind ? null : 'ok'}>
        {broken.length > 0 ? 'AFFECTED' : isBlind ? 'UNCHECKED' : 'TRUSTED'}
      </Badge>,
      sources.map((table) => table.name).join(', '),
      broken.map((table) => (
        <div key={table.name}>
          {table.name}: <Trusted table={table} />
        </div>
      )),
    ];
  });
  return (
    <>
      <h1>{readers.length > 0 ? `${affected} of ${counted(readers.length, noun)} affected` : 'Lineage'}</h1>
      {readers.length > 0 && (
        <Panel title="Reports and models">
          <Grid columns={['Name', 'State', 'Reads', 'Last trusted window']} rows={rows} />
          {more}
        </Panel>
      )}
      <Panel title="Graph">
        <LineageGraph />
      </Panel>
    </>
  );
}
