/** Tables against time. A bar's height and pattern say what its colour says. */
import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { STATUSES } from '../../core/events.ts';
import type { TableView } from '../model.ts';
import type { Marked } from '../strips.ts';
import { type Run, runsOf, sample } from './fever-cells.ts';
import { Badge, Panel, TableLink } from './parts.tsx';
import { linkTo, type Place, SPAN_NAMES, type Span, type Stretch } from './place.ts';
import { useScene } from './scene.ts';

const HEIGHTS = { OK: 18, WARN: 55, CRITICAL: 100, QUARANTINED: 78 };
const SPAN_TITLES: Record<Span, string> = { '24h': 'Day', '7d': 'Week', '30d': 'Month', all: 'All' };
const PAGE_CELLS = 12;

interface Props {
  title: string;
  tables: readonly TableView[];
  place: Place;
  stretch: Stretch | undefined;
  extra?: ComponentChildren;
}

export function FeverChart({ title, tables, place, stretch, extra }: Props) {
  const { clock } = useScene();
  const ticks = (stretch ? clock.ticks(stretch) : []).map(({ atMs, label }) => ({
    label,
    share: stretch ? shareOf(atMs, stretch) : 0,
  }));
  const controls = (
    <div class="controls">
      {extra}
      {stretch && <SpanPicker place={place} stretch={stretch} />}
    </div>
  );
  return (
    <Panel title={title} aside={controls}>
      <div class="fever">
        <div class="fever-row axis" aria-hidden="true">
          <div class="strip">
            {ticks
              .filter(({ share }) => share < 96)
              .map(({ share, label }) => (
                <span key={share} style={{ left: `${share}%` }}>
                  {label}
                </span>
              ))}
          </div>
        </div>
        {tables.map((table) => (
          <div key={table.name} class="fever-row">
            <span class="name" title={table.name}>
              <TableLink table={table.name} />
            </span>
            <Badge level={table.status} />
            {stretch && !table.static ? (
              <Strip table={table} place={place} stretch={stretch} ticks={ticks} />
            ) : (
              <span class="strip muted">
                {table.static ? 'A static table has no windows' : 'No windows yet'}
              </span>
            )}
          </div>
        ))}
        {tables.length === 0 && <p class="muted">No table matches.</p>}
      </div>
      <div class="legend">
        {STATUSES.map((status) => (
          <span key={status}>
            <svg class="swatch" aria-hidden="true">
              <Bar run={{ status, from: 0, to: 100 }} />
            </svg>
            {status}
          </span>
        ))}
        <span class="period">{stretch && clock.period(stretch)}</span>
      </div>
      <svg class="patterns" aria-hidden="true">
        <pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
          <rect class="ground" width="5" height="5" />
          <rect width="2" height="5" />
        </pattern>
      </svg>
    </Panel>
  );
}

function shareOf(atMs: number, { startMs, endMs }: Stretch): number {
  return (100 * (atMs - startMs)) / (endMs - startMs);
}

function Bar({ run: { status, from, to } }: { run: Run }) {
  const height = HEIGHTS[status];
  return (
    <rect
      class={`bar ${status.toLowerCase()}`}
      x={`${from}%`}
      width={`${to - from}%`}
      y={`${100 - height}%`}
      height={`${height}%`}
    />
  );
}

function Strip({
  table,
  place,
  stretch,
  ticks,
}: {
  table: TableView;
  place: Place;
  stretch: Stretch;
  ticks: { share: number }[];
}) {
  const { clock } = useScene();
  const { startMs, endMs } = stretch;
  const cells = useMemo(() => sample(table.pages, { startMs, endMs }), [table.pages, startMs, endMs]);
  const [cursor, setCursor] = useState<number>();
  const last = cells.length - 1;
  const at = cursor ?? Math.max(0, cells.findLastIndex(Boolean));
  const text = cells[at] ? `${cells[at].status} · ${clock.period(cells[at])}` : 'No verdict';

  const choose = (window: Marked | undefined): void => {
    if (window)
      location.hash = linkTo({
        ...(place.view === 'table' && place),
        view: 'table',
        table: table.name,
        at: window.startMs,
      });
  };
  const cellUnder = ({ clientX, currentTarget }: MouseEvent): number => {
    const { left, width } = (currentTarget as HTMLElement).getBoundingClientRect();
    return Math.max(0, Math.min(last, Math.floor(((clientX - left) / width) * cells.length)));
  };
  const onKey = (event: KeyboardEvent): void => {
    // A long window fills many cells, and one key press should pass them all.
    const isOther = (cell: Marked | undefined): boolean => cell !== undefined && cell !== cells[at];
    const moves: Record<string, number | undefined> = {
      ArrowLeft: cells.findLastIndex((cell, index) => index < at && isOther(cell)),
      ArrowRight: cells.findIndex((cell, index) => index > at && isOther(cell)),
      PageDown: Math.max(0, at - PAGE_CELLS),
      PageUp: Math.min(last, at + PAGE_CELLS),
      Home: 0,
      End: last,
    };
    const next = moves[event.key];
    if (event.key === 'Enter') choose(cells[at]);
    if (next === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (next >= 0) setCursor(next);
  };
  const share = (100 * (at + 0.5)) / cells.length;
  return (
    <div
      class="strip"
      role="slider"
      tabIndex={0}
      aria-label={`Windows of ${table.name}`}
      aria-valuemin={0}
      aria-valuemax={last}
      aria-valuenow={at}
      aria-valuetext={text}
      onKeyDown={onKey}
      onFocus={() => setCursor(at)}
      onBlur={() => setCursor(undefined)}
      onMouseMove={(event) => setCursor(cellUnder(event))}
      onMouseLeave={() => setCursor(undefined)}
      onClick={(event) => choose(cells[cellUnder(event)])}
    >
      <svg aria-hidden="true">
        {ticks.map(({ share }) => (
          <line key={share} x1={`${share}%`} x2={`${share}%`} y2="100%" />
        ))}
        {runsOf(cells).map((run) => (
          <Bar key={run.from} run={run} />
        ))}
      </svg>
      {place.at !== undefined && place.at >= startMs && place.at < endMs && (
        <i class="chosen" style={{ left: `${shareOf(place.at, stretch)}%` }} />
      )}
      {cursor !== undefined && (
        <>
          <i style={{ left: `${share}%` }} />
          <span class="tip" style={{ left: `${share}%`, translate: `-${share}%` }}>
            {text}
          </span>
        </>
      )}
    </div>
  );
}

function SpanPicker({ place, stretch: { span, startMs, endMs, whole } }: { place: Place; stretch: Stretch }) {
  const step = (label: string, sign: string, end: number, isPossible: boolean) => {
    const go = (): void => {
      location.hash = linkTo({ ...place, span, end: end < whole.endMs ? end : undefined, at: undefined });
    };
    return (
      <button type="button" aria-label={label} disabled={!isPossible} onClick={go}>
        {sign}
      </button>
    );
  };
  return (
    <div class="picker">
      {step('Earlier', '‹', startMs, startMs > whole.startMs)}
      {SPAN_NAMES.map((each) => (
        <a
          key={each}
          href={linkTo({ ...place, span: each, end: place.at === undefined ? place.end : undefined })}
          aria-current={each === span}
        >
          {SPAN_TITLES[each]}
        </a>
      ))}
      {step('Later', '›', 2 * endMs - startMs, endMs < whole.endMs)}
    </div>
  );
}
