/** An incident's facts: since when, what it affects, where to look, and what to run. */
import { counted } from '../../core/checks/wording.ts';
import type { Alert } from '../../core/events.ts';
import { sinceMsOf } from '../incident-log.ts';
import type { IncidentView, TableView } from '../model.ts';
import { lastWindow } from '../strips.ts';
import { checkTitle, lasted } from '../wording.ts';
import { Trusted } from './lineage.tsx';
import { Code, Fact, Offsets, TableLink } from './parts.tsx';
import { linkTo } from './place.ts';
import { useScene } from './scene.ts';

const NAMED_DOWNSTREAM = 6;

export function Particulars({ incident }: { incident: IncidentView }) {
  const { clock, byName } = useScene();
  const { alerts, resolved, commands } = incident;
  const [opening, ...later] = alerts;
  const table = byName.get(incident.table);
  const newest = lastWindow(table?.pages.at(-1)?.strips ?? []);
  const untilMs = resolved ? Date.parse(resolved.at) : Math.max(newest?.endMs ?? 0, Date.parse(opening.at));
  const lengthMs = untilMs - sinceMsOf(incident);
  return (
    <dl class="facts">
      {!table?.static && (
        <Fact label="Since">
          <strong>{clock.moment(opening.start)}</strong>
          {lengthMs > 0 && ` (${lasted(lengthMs)}${resolved ? '' : ' so far'})`}
          {opening.owner && <span class="muted"> · owned by {opening.owner}</span>}
        </Fact>
      )}
      {later.map((alert) => (
        <Fact key={alert.id} label="Then">
          <TableLink table={alert.table} at={Date.parse(alert.start)}>
            {checkTitle(alert)}
          </TableLink>
          : {alert.reason}
        </Fact>
      ))}
      {resolved && <Fact label="Ended">{resolved.resolution}</Fact>}
      {table && <Effects table={table} isOpen={!resolved} />}
      <Whereabouts alert={opening} />
      {commands.map(([label, command]) => (
        <Fact key={label} label={label}>
          <Code label={label} text={command} />
        </Fact>
      ))}
    </dl>
  );
}

function Effects({ table, isOpen }: { table: TableView; isOpen: boolean }) {
  const { graph, live } = useScene();
  const reached = graph.downstream(table.name);
  const left = reached.length - NAMED_DOWNSTREAM;
  const held = table.gate?.windows.reduce((sum, { rows }) => sum + rows, 0) ?? 0;
  const rows = table.cleanTopic ? (
    <>
      <a href={linkTo({ view: 'held' })}>{counted(held, 'row')}</a> held back from {table.cleanTopic}.
    </>
  ) : (
    'It has no gate, so its readers get its rows as they come.'
  );
  return (
    <>
      {(reached.length > 0 || (live && isOpen)) && (
        <Fact label={isOpen ? 'Affects' : 'Affected'}>
          {reached.slice(0, NAMED_DOWNSTREAM).map(({ name, kind }) => (
            <a key={name} class="chip" title={kind} href={linkTo({ view: 'lineage' })}>
              {name}
            </a>
          ))}
          {left > 0 && `and ${left} more. `}
          {live && isOpen && rows}
        </Fact>
      )}
      {isOpen && !table.static && (
        <Fact label="Last trusted">
          <Trusted table={table} />
        </Fact>
      )}
    </>
  );
}

function Whereabouts({ alert: { offsets, segments, partitions, examples, related } }: { alert: Alert }) {
  const isOfFiles = useScene().report?.command === 'check';
  return (
    <>
      {related && <Fact label="Also broke">{related.map(checkTitle).join(', ')}</Fact>}
      {segments && <Fact label="Segments">{segments.join('; ')}</Fact>}
      <Fact label={isOfFiles ? 'File:lines' : 'Offsets'}>
        <Offsets ranges={offsets} />
        {partitions && (
          <span class="muted">
            {' '}
            · the fault is in {isOfFiles ? 'file' : 'partition'} {partitions.join(', ')}
          </span>
        )}
        {examples && (
          <span class="muted">
            {' · for example '}
            <code>{examples.map(({ partition, offset }) => `${partition}:${offset}`).join(' ')}</code>
          </span>
        )}
      </Fact>
    </>
  );
}
