/** The frame: navigation, what is wrong with the dashboard's own sight, and the chosen view. */
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { counted } from '../../core/checks/wording.ts';
import { type Ask, AskContext, DecideDialog } from './decide.tsx';
import { HeldView } from './held.tsx';
import { HomeView } from './home.tsx';
import { IncidentsView } from './incidents.tsx';
import { LineageView } from './lineage.tsx';
import { Icon } from './parts.tsx';
import { linkTo, type Place, usePlace } from './place.ts';
import { type Scene, SceneContext, sceneOf } from './scene.ts';
import { SheetsView } from './sheets.tsx';
import { SignIn } from './sign-in.tsx';
import { hasToken, setToken, useOverview } from './source.ts';
import { TableDetail } from './table.tsx';
import { TieOutView } from './tie-out.tsx';

export function App() {
  const { overview, locked, lostMs, refresh } = useOverview();
  const scene = useMemo(() => overview && sceneOf(overview, refresh), [overview, refresh]);
  if (locked) return <SignIn refresh={refresh} />;
  if (!scene)
    return <main class="lone">{lostMs ? 'The server does not answer. Trying again…' : 'Loading…'}</main>;
  return (
    <SceneContext.Provider value={scene}>
      <Frame scene={scene} lostMs={lostMs} />
    </SceneContext.Provider>
  );
}

function Frame({ scene, lostMs }: { scene: Scene; lostMs?: number }) {
  const { name, open, live, report, tables, sheets, clock, timezone } = scene;
  const place = usePlace();
  const [ask, setAsk] = useState<Ask>();
  const main = useRef<HTMLElement>(null);
  const page = `${place.view}/${place.table}`;
  const shown = useRef(page);
  useLayoutEffect(() => {
    if (shown.current === page) return;
    shown.current = page;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [page]);
  useEffect(() => {
    document.title = `${open.length > 0 ? `(${open.length}) ` : ''}${name} · Stream Sentinel`;
  }, [name, open.length]);

  const held = tables.reduce((sum, { gate }) => sum + (gate?.windows.length ?? 0), 0);
  const tabs = [
    { view: '', title: 'Overview' },
    ...(sheets.length > 0 ? [{ view: 'results', title: 'Results' }] : []),
    { view: 'incidents', title: 'Incidents', count: open.length },
    ...(live ? [{ view: 'held', title: 'Held', count: held }] : []),
    { view: 'lineage', title: 'Lineage' },
    { view: 'tie-out', title: 'Tie-out' },
  ];
  const signOut = (): void => {
    setToken(null);
    void scene.refresh();
  };
  return (
    <>
      <header class="top">
        <a class="brand" href="#/">
          Stream Sentinel {name !== 'sentinel' && <span>{name}</span>}
        </a>
        <nav aria-label="Views">
          {tabs.map(({ view, title, count }) => (
            <a key={view} href={linkTo({ view })} aria-current={view === place.view ? 'page' : undefined}>
              {title} {count ? <span class="count">{count}</span> : null}
            </a>
          ))}
        </nav>
        <p class="muted">
          {report ? `${report.command} report` : lostMs || live?.fault ? 'Not live' : 'Live'} · {timezone}
        </p>
      </header>
      <main ref={main} tabIndex={-1}>
        <div role="status" class="notices">
          {noticesOf(scene, lostMs).map((text) => (
            <p key={text}>
              <Icon level="warn" /> {text}
            </p>
          ))}
        </div>
        <AskContext.Provider value={setAsk}>
          <View place={place} />
        </AskContext.Provider>
        {ask && <DecideDialog ask={ask} onClose={() => setAsk(undefined)} />}
      </main>
      <footer class="muted">
        {report && `Written by sentinel ${report.command} on ${clock.moment(report.writtenAt)}. `}
        Times are in {timezone}. {omissionsOf(scene)}
        {hasToken() && (
          <button type="button" onClick={signOut}>
            Forget the token
          </button>
        )}
      </footer>
    </>
  );
}

function View({ place }: { place: Place }) {
  switch (place.view) {
    case 'table':
      return <TableDetail key={place.table} place={place} />;
    case 'incidents':
      return <IncidentsView />;
    case 'held':
      return <HeldView />;
    case 'lineage':
      return <LineageView />;
    case 'tie-out':
      return <TieOutView />;
    case 'results':
      return <SheetsView />;
    default:
      return <HomeView place={place} />;
  }
}

/** A calm page must never be mistaken for healthy feeds when it cannot see them. */
function noticesOf({ live, tables, clock, omitted }: Scene, lostMs: number | undefined): string[] {
  if (lostMs)
    return [`The server has not answered since ${clock.moment(lostMs)}. This is what it last said.`];
  if (live?.fault) return [`The topics cannot be read, so this may be out of date. ${live.fault}`];
  const behind = tables.filter((table) => table.behind !== undefined).map(({ name }) => name);
  return [
    live?.ready === false &&
      'The history is still being read, so earlier windows are missing from the charts, the tie-out and the last trusted windows.',
    live?.checkers === 0 && 'No checker is running, so no new window is being judged. Start "sentinel run".',
    behind.length > 0 &&
      `The checker is behind on ${behind.join(', ')}. This says nothing of the feeds themselves.`,
    omitted.unreadable > 0 &&
      `${counted(omitted.unreadable, 'event')} could not be read. The server's log names them.`,
  ].filter((text) => text !== false);
}

function omissionsOf({ omitted: { windows, incidents } }: Scene): string {
  const parts = [
    windows > 0 && counted(windows, 'window'),
    incidents > 0 && counted(incidents, 'resolved incident'),
  ];
  return windows + incidents > 0
    ? `To bound memory, the oldest ${parts.filter(Boolean).join(' and ')} are left out. `
    : '';
}
