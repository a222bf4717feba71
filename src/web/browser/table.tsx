/** One table: its windows, one window's verdict, and each check over time. */
import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { counted } from '../../core/checks/wording.ts';
import type { CheckResult, Verdict } from '../../core/events.ts';
import type { PageView, Period, TableView } from '../model.ts';
import { endOf } from '../strips.ts';
import { distinctTitles } from '../wording.ts';
import { CheckPanel, type Sighting } from './check.tsx';
import { FeverChart } from './fever.tsx';
import { IncidentList } from './incidents.tsx';
import { Badge, Fact, Icon, Offsets, Panel, useFirst } from './parts.tsx';
import { linkTo, type Place, stretchOf } from './place.ts';
import { useScene } from './scene.ts';
import { verdictsOf } from './source.ts';

const MOST_PAGES = 400;
const RETRY_MS = 2000;
const SHOWN_CHECKS = 12;
const URGENCY = ['critical', 'warn'];

export function TableDetail({ place }: { place: Place }) {
  const table = useScene().byName.get(place.table ?? '');
  return table ? <Detail table={table} place={place} /> : <h1>The contract has no such table</h1>;
}

function Detail({ table, place }: { table: TableView; place: Place }) {
  const { incidents, clock } = useScene();
  const stretch = stretchOf([table], place, 'readable');
  const pages = table.pages.filter(
    ({ strips }) => !stretch || strips.some((strip) => overlaps({ ...strip, endMs: endOf(strip) }, stretch)),
  );
  const chosenPage = pages.findLastIndex(({ strips }) => strips[0].startMs <= (place.at ?? Infinity));
  const first = Math.max(0, Math.min(pages.length - MOST_PAGES, chosenPage - MOST_PAGES / 2));
  const { verdicts, error } = useVerdicts(table.name, pages.slice(first, first + MOST_PAGES));
  const { startMs = -Infinity, endMs = Infinity } = stretch ?? {};
  const within = useMemo(
    () => verdicts.filter((each) => overlaps(periodOf(each), { startMs, endMs })),
    [verdicts, startMs, endMs],
  );
  const sightings = useMemo(() => sightingsOf(within), [within]);
  const chosen = within.findLast((each) => Date.parse(each.start) <= (place.at ?? Infinity)) ?? within[0];
  const asked = table.static ? undefined : place.at;
  const isAbsent = asked !== undefined && !hasWindowAt(table, asked);
  const at = chosen ? within.indexOf(chosen) : -1;
  const rank = ({ outcome }: CheckResult): number =>
    URGENCY.includes(outcome) ? URGENCY.indexOf(outcome) : URGENCY.length;
  const [checks, more] = useFirst(
    [...distinctTitles(chosen?.checks ?? [])].sort(([a], [b]) => rank(a) - rank(b)),
    SHOWN_CHECKS,
  );
  const own = incidents.filter((incident) => incident.table === table.name);
  const linkAt = (atMs: number): string =>
    linkTo({
      ...place,
      span: stretch?.span,
      end: stretch && endMs < stretch.whole.endMs ? endMs : undefined,
      at: atMs,
    });
  const choose = (atMs: number): void => location.replace(linkAt(atMs));
  return (
    <>
      <div class="headline">
        <h1>{table.name}</h1>
        <p class="muted">
          {[table.owner && `Owned by ${table.owner}.`, table.cleanTopic && `Gated to ${table.cleanTopic}.`]
            .filter(Boolean)
            .join(' ')}
        </p>
      </div>
      {stretch && (
        <FeverChart
          title="Windows"
          tables={[table]}
          place={{ ...place, at: chosen && Date.parse(chosen.start) }}
          stretch={stretch}
        />
      )}
      {error && <p role="alert">{error}</p>}
      {pages.length > MOST_PAGES && (
        <p class="muted">The charts show {counted(within.length, 'window')} around the chosen one.</p>
      )}
      {isAbsent && table.pages.length > 0 && (
        <div class="notices" role="alert">
          <p>
            <Icon level="warn" /> There is no verdict for {clock.moment(asked)}: that window is not judged
            yet, or is no longer kept. Another is shown.
          </p>
        </div>
      )}
      {table.pages.length === 0 && (
        <p class="muted">
          {table.status
            ? 'Its last verdict was written before the time that the dashboard has read.'
            : 'It has no verdict yet.'}
        </p>
      )}
      {chosen && (
        <WindowPanel verdict={chosen} neighbours={[within[at - 1], within[at + 1]]} choose={choose} />
      )}
      <div class="checks">
        {chosen &&
          checks.map(([result, key]) => (
            <CheckPanel
              key={key}
              title={key}
              result={result}
              history={sightings.get(key) ?? []}
              stretch={stretch}
              atMs={Date.parse(chosen.start)}
              choose={choose}
            />
          ))}
      </div>
      {more}
      {own.length > 0 && (
        <Panel title="Incidents">
          <IncidentList incidents={own} />
        </Panel>
      )}
    </>
  );
}

function WindowPanel({
  verdict,
  neighbours,
  choose,
}: {
  verdict: Verdict;
  neighbours: (Verdict | undefined)[];
  choose(atMs: number): void;
}) {
  const { clock, report } = useScene();
  const { status, revision, rows, late, badTime, undecodable, tombstones, offsets, actions } = verdict;
  const others = Object.entries({ late, 'with a bad time': badTime, undecodable, tombstones }).filter(
    ([, count]) => count > 0,
  );
  return (
    <section class="panel" aria-label="The chosen window">
      <header>
        <h2>
          <Badge level={status} /> {verdict.static ? 'The whole table' : clock.period(periodOf(verdict))}
        </h2>
        <div class="picker" hidden={verdict.static}>
          {['‹ Previous', 'Next ›'].map((label, side) => (
            <button
              key={label}
              type="button"
              disabled={!neighbours[side]}
              onClick={() => choose(Date.parse(neighbours[side]?.start ?? verdict.start))}
            >
              {label}
            </button>
          ))}
        </div>
      </header>
      <dl class="facts inline">
        <Fact label="Records">
          {[counted(rows, 'row'), ...others.map(([label, count]) => `${count} ${label}`)].join(', ')}
        </Fact>
        <Fact label={report?.command === 'check' ? 'File:lines' : 'Offsets'}>
          <Offsets ranges={offsets} />
        </Fact>
        {revision > 0 && <Fact label="Revision">{revision}</Fact>}
        {actions?.length ? <Fact label="Actions">{actions.join(', ')}</Fact> : null}
      </dl>
      {verdict.checks.some(({ bands }) => bands?.expected) && (
        <p class="said">
          A value fires when it is past a threshold and also outside its expected band, alone or pooled with
          the windows before it.
        </p>
      )}
    </section>
  );
}

/** The last ones stay on the screen while newer ones load. */
function useVerdicts(table: string, pages: readonly PageView[]): { verdicts: Verdict[]; error?: string } {
  const [loaded, setLoaded] = useState<{ verdicts: Verdict[]; error?: string }>({ verdicts: [] });
  const wanted = JSON.stringify(pages.map(({ key, version }) => ({ key, version })));
  useLayoutEffect(() => {
    let isWanted = true;
    const asked: PageView[] = JSON.parse(wanted);
    const load = (): unknown =>
      isWanted &&
      Promise.all(asked.map((page) => verdictsOf(table, page))).then(
        (all) => isWanted && setLoaded({ verdicts: all.flat().sort((a, b) => (a.start < b.start ? -1 : 1)) }),
        ({ message }: Error) => {
          if (isWanted) setLoaded({ verdicts: [], error: `Cannot load the verdicts: ${message}` });
          setTimeout(load, RETRY_MS);
        },
      );
    load();
    return () => {
      isWanted = false;
    };
  }, [table, wanted]);
  return loaded;
}

function hasWindowAt({ pages }: TableView, atMs: number): boolean {
  return pages.some(({ strips }) => strips.some((strip) => strip.startMs <= atMs && atMs < endOf(strip)));
}

function periodOf({ start, end }: Verdict): Period {
  return { startMs: Date.parse(start), endMs: Date.parse(end) };
}

function overlaps(a: Period, b: Period): boolean {
  return a.startMs < b.endMs && a.endMs > b.startMs;
}

function sightingsOf(verdicts: readonly Verdict[]): Map<string, Sighting[]> {
  const all = new Map<string, Sighting[]>();
  for (const verdict of verdicts) {
    const period = periodOf(verdict);
    for (const [result, key] of distinctTitles(verdict.checks)) {
      const history = all.get(key) ?? [];
      history.push({ period, result });
      all.set(key, history);
    }
  }
  return all;
}
