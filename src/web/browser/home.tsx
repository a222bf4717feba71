/** One screen for someone just woken: what broke, since when, what it affects, and what to run. */
import { useState } from 'preact/hooks';
import { counted } from '../../core/checks/wording.ts';
import { FeverChart } from './fever.tsx';
import { IncidentCard, IncidentList } from './incidents.tsx';
import { Icon, type Level, Panel } from './parts.tsx';
import { linkTo, type Place, stretchOf } from './place.ts';
import { isConsumer, isQuarantined, type Scene, useScene } from './scene.ts';

const SHOWN_CARDS = 2;
const SHOWN_INCIDENTS = 8;
const FILTER_FROM = 12;
const URGENCY = ['CRITICAL', 'QUARANTINED', 'WARN', 'OK', null];

export function HomeView({ place }: { place: Place }) {
  const scene = useScene();
  const { tables, open, incidents, report, sheets } = scene;
  const [filter, setFilter] = useState('');
  const { level, title, detail } = headlineOf(scene);
  const shown = tables
    .filter(({ name, owner }) => `${name} ${owner ?? ''}`.toLowerCase().includes(filter.trim().toLowerCase()))
    .sort((a, b) => URGENCY.indexOf(a.status) - URGENCY.indexOf(b.status));
  const cards = open.slice(0, SHOWN_CARDS);
  const others = incidents.slice(cards.length, cards.length + SHOWN_INCIDENTS);
  const search = tables.length >= FILTER_FROM && (
    <input
      type="search"
      aria-label="Filter by table or owner"
      placeholder="Table or owner"
      value={filter}
      onInput={(event) => setFilter(event.currentTarget.value)}
    />
  );
  const list = others.length > 0 && (
    <Panel
      title={cards.length > 0 ? 'Other incidents' : 'Latest incidents'}
      aside={<a href={linkTo({ view: 'incidents' })}>All {incidents.length}</a>}
    >
      <IncidentList
        incidents={open.length > cards.length ? others.filter(({ resolved }) => !resolved) : others}
      />
    </Panel>
  );
  return (
    <>
      <div class="headline">
        <h1 aria-live="polite">
          <Icon level={level} /> {title}
        </h1>
        <p class="muted">
          {detail}{' '}
          {report && sheets.length > 0 && (
            <a href={linkTo({ view: 'results' })}>The {report.command}'s results</a>
          )}
        </p>
      </div>
      {cards.map((incident) => (
        <IncidentCard key={incident.id} incident={incident} />
      ))}
      {open.length > cards.length && list}
      <FeverChart
        title="Fever chart"
        tables={shown}
        place={place}
        stretch={stretchOf(tables, place, !!report)}
        extra={search}
      />
      {open.length === cards.length && list}
    </>
  );
}

function headlineOf({ tables, open, incidents, live, report, graph, tainted }: Scene): {
  level: Level;
  title: string;
  detail: string;
} {
  const count = (wanted: string | null): number => tables.filter(({ status }) => status === wanted).length;
  const broken = tables.filter(({ status }) => isQuarantined(status));
  const flagged = [...graph.nodes.values()].filter((node) => isConsumer(node) && tainted.has(node.name));
  const parts = Object.entries({
    quarantined: broken.length,
    WARN: count('WARN'),
    OK: count('OK'),
    'without a verdict': count(null),
  }).flatMap(([label, number]) => (number > 0 ? [`${number} ${label}`] : []));
  const noun = flagged.every(({ kind }) => kind === 'report') ? 'report' : 'downstream reader';
  const affected = flagged.length > 0 ? ` ${counted(flagged.length, noun)} affected.` : '';
  const detail = `${counted(tables.length, 'table')}: ${parts.join(', ')}${report ? ', at the end' : ''}.${affected}`;
  const say = (level: Level, title: string) => ({ level, title, detail });

  if (report && incidents.length > 0)
    return say('critical', `${counted(incidents.length, 'incident')}, ${open.length || 'none'} still open`);
  if (open.length > 0)
    return say(
      'critical',
      broken.length === 1 ? `${broken[0].name} is quarantined` : `${broken.length} tables are quarantined`,
    );
  if (live && !live.ready) return say(null, 'Reading the verdicts…');
  if (count(null) === tables.length) return say(null, 'No verdicts yet');
  return say(count('WARN') > 0 ? 'warn' : 'ok', report ? 'No incidents' : 'No open incidents');
}
