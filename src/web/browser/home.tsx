/** One screen for someone just woken: what broke, since when, what it affects, and what to run. */
import { useState } from 'preact/hooks';
import { counted } from '../../core/checks/wording.ts';
import { isConsumer } from '../../core/lineage/impact.ts';
import { sinceMsOf } from '../incident-log.ts';
import { FeverChart } from './fever.tsx';
import { IncidentCard, IncidentList, levelOf } from './incidents.tsx';
import { Icon, type Level, Panel } from './parts.tsx';
import { linkTo, type Place, stretchOf } from './place.ts';
import { isQuarantined, type Scene, useScene } from './scene.ts';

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
  const featured = [...new Set(open.map(({ table }) => table))].slice(0, SHOWN_CARDS);
  // A halt leads its card, and otherwise the incident that began it all.
  const cards = featured.map((name) =>
    open
      .filter(({ table }) => table === name)
      .sort((a, b) => +(levelOf(b) === 'HALTED') - +(levelOf(a) === 'HALTED') || sinceMsOf(a) - sinceMsOf(b)),
  );
  const unfeatured = open.filter(({ table }) => !featured.includes(table));
  const others = (unfeatured.length > 0 ? unfeatured : incidents.slice(open.length)).slice(
    0,
    SHOWN_INCIDENTS,
  );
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
      title={unfeatured.length > 0 ? 'Also open' : 'Earlier incidents'}
      aside={<a href={linkTo({ view: 'incidents' })}>All {incidents.length}</a>}
    >
      <IncidentList incidents={others} />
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
      {cards.map(([incident, ...alongside]) => (
        <IncidentCard key={incident.id} incident={incident} alongside={alongside} />
      ))}
      {unfeatured.length > 0 && list}
      <FeverChart
        title="Fever chart"
        tables={shown}
        place={place}
        stretch={stretchOf(tables, place, report ? 'all' : '7d')}
        extra={search}
      />
      {unfeatured.length === 0 && list}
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
      broken.length === 1
        ? `${broken[0].name} is ${levelOf(open[0]) === 'HALTED' ? 'halted' : 'quarantined'}`
        : `${broken.length} tables are quarantined`,
    );
  if (live && !live.ready) return say(null, 'Reading the verdicts…');
  if (count(null) === tables.length) return say(null, 'No verdicts yet');
  return say(count('WARN') > 0 ? 'warn' : 'ok', report ? 'No incidents' : 'No open incidents');
}
