import { useState } from 'preact/hooks';
import { counted } from '../../core/checks/wording.ts';
import { HOUR_MS } from '../../core/time/zone.ts';
import type { IncidentView } from '../model.ts';
import { checkTitle } from '../wording.ts';
import { DecideButton } from './decide.tsx';
import { Particulars } from './particulars.tsx';
import { Badge, type Level, Panel, useFirst } from './parts.tsx';
import { linkTo } from './place.ts';
import { useScene } from './scene.ts';

const LISTED = 50;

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

export function levelOf({ alerts, resolved }: IncidentView): Level {
  return resolved ? 'resolved' : alerts.some(({ severity }) => severity === 'S3') ? 'HALTED' : 'CRITICAL';
}

/** `alongside` are the table's other open incidents, which mostly share its cause and always its remedy. */
export function IncidentCard({
  incident,
  alongside = [],
}: {
  incident: IncidentView;
  alongside?: readonly IncidentView[];
}) {
  const all = [incident, ...alongside];
  const level = levelOf(incident);
  const title = `${incident.table}: ${all.map(({ alerts }) => checkTitle(alerts[0])).join(', ')}`;
  return (
    <article class="panel incident" aria-label={title}>
      <h2>
        <Badge level={level} /> {title}
      </h2>
      <div class="story">
        {all.map(({ id, alerts: [opening] }) => (
          <p key={id} class="reason">
            {opening.reason}
          </p>
        ))}
        <Particulars incident={incident} />
      </div>
      <div class="controls">
        <a class="button" href={evidenceLink(incident)}>
          See the evidence
        </a>
        {level === 'CRITICAL' && <DecideButton label="Clear quarantine…" ask={{ table: incident.table }} />}
      </div>
    </article>
  );
}

function evidenceLink({ table, alerts: [{ start, end }] }: IncidentView): string {
  const [at, lengthMs] = [Date.parse(start), Date.parse(end) - Date.parse(start)];
  if (lengthMs === 0) return linkTo({ view: 'table', table });
  return linkTo({ view: 'table', table, span: lengthMs < HOUR_MS ? '24h' : undefined, at });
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
            {opening.reason} <a href={evidenceLink(incident)}>See the evidence</a>
          </p>
          <Particulars incident={incident} />
        </div>
      )}
    </details>
  );
}
