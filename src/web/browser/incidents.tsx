import { useState } from 'preact/hooks';
import { counted } from '../../core/checks/wording.ts';
import type { Alert } from '../../core/events.ts';
import { sinceMsOf } from '../incident-log.ts';
import type { IncidentView, TableView } from '../model.ts';
import { lastWindow } from '../strips.ts';
import { checkTitle } from '../titles.ts';
import { DecideButton } from './decide.tsx';
import { Trusted } from './lineage.tsx';
import { Badge, Code, Fact, type Level, Offsets, Panel, TableLink, useFirst } from './parts.tsx';
import { linkTo } from './place.ts';
import { useScene } from './scene.ts';
import { lasted } from './words.ts';

const LISTED = 50;
const NAMED_DOWNSTREAM = 6;

export function IncidentsView() {
  const { open, incidents } = useScene();
  const [cards, more] = useFirst(open, LISTED);
  const ended = incidents.filter(({ resolved }) => resolved);
  return (
    <>
      <h1>{open.length > 0 ? counted(open.length, 'open incident') : 'No open incidents'}</h1>
      {cards.map((incident) => (
        <IncidentCard key={incident.id} incident={incident} />
      ))}
      {more}
      {ended.length > 0 && (
        <Panel title="Resolved">
          <IncidentList incidents={ended} />
        </Panel>
      )}
    </>
  );
}

function levelOf({ alerts, resolved }: IncidentView): Level {
  return resolved ? 'resolved' : alerts.some(({ severity }) => severity === 'S3') ? 'HALTED' : 'CRITICAL';
}

export function IncidentCard({ incident }: { incident: IncidentView }) {
  const { byName } = useScene();
  const [opening] = incident.alerts;
  const level = levelOf(incident);
  const title = `${incident.table}: ${checkTitle(opening)}`;
  return (
    <article class="panel incident" aria-label={title}>
      <header>
        <h2>
          <Badge level={level} /> {title}
        </h2>
        <div class="controls">
          <a class="button" href={evidenceLink(incident, byName.get(incident.table))}>
            See the evidence
          </a>
          {level === 'CRITICAL' && <DecideButton label="Clear quarantine…" ask={{ table: incident.table }} />}
        </div>
      </header>
      <p class="reason">{opening.reason}</p>
      <Particulars incident={incident} />
    </article>
  );
}

function evidenceLink(incident: IncidentView, table: TableView | undefined): string {
  return linkTo({
    view: 'table',
    table: incident.table,
    at: table?.static ? undefined : sinceMsOf(incident),
  });
}

export function IncidentList({ incidents }: { incidents: readonly IncidentView[] }) {
  const [shown, more] = useFirst(incidents, LISTED);
  return (
    <div class="incident-list">
      {shown.map((incident) => (
        <IncidentLine key={incident.id} incident={incident} />
      ))}
      {more}
    </div>
  );
}

function IncidentLine({ incident }: { incident: IncidentView }) {
  const { clock, byName } = useScene();
  const [isOpen, setOpen] = useState(false);
  const [opening] = incident.alerts;
  const table = byName.get(incident.table);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Badge level={levelOf(incident)} />
        <strong>
          {incident.table}: {checkTitle(opening)}
        </strong>
        <span class="muted why">{opening.reason}</span>
        <span class="muted">{table?.static ? '' : clock.moment(opening.start)}</span>
      </summary>
      {isOpen && (
        <div class="inside">
          <p>
            {opening.reason} <a href={evidenceLink(incident, table)}>See the evidence</a>
          </p>
          <Particulars incident={incident} />
        </div>
      )}
    </details>
  );
}

function Particulars({ incident }: { incident: IncidentView }) {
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
  return (
    <>
      {related && <Fact label="Also broke">{related.map(checkTitle).join(', ')}</Fact>}
      {segments && <Fact label="Segments">{segments.join('; ')}</Fact>}
      <Fact label="Offsets">
        <Offsets ranges={offsets} />
        {partitions && <span class="muted"> · the fault is in partition {partitions.join(', ')}</span>}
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
