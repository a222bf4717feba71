/** A check's value over time, on its expected band and between its thresholds. */
import { useEffect, useRef, useState } from 'preact/hooks';
import UPlot from 'uplot';
import type { Bands, CheckResult } from '../../core/events.ts';
import { SECOND_MS } from '../../core/time/zone.ts';
import type { Period } from '../model.ts';
import type { Sighting } from './check.tsx';
import { type Clock, TICK_STEPS, valueText } from './format.ts';
import { useScene } from './scene.ts';

const HEIGHT = 170;
const TICK_PIXELS = 62;
/** Thresholds further than this many times the data's reach would flatten the line. They are still printed. */
const THRESHOLD_REACH = 4;
const ROUND_SECONDS = [1, 5, 15, ...TICK_STEPS.map((stepMs) => stepMs / SECOND_MS)];
const DARK = matchMedia('(prefers-color-scheme: dark)');

interface Props {
  check: string;
  history: readonly Sighting[];
  stretch: Period;
  atMs: number;
  choose(atMs: number): void;
}

export function ValueChart({ check, history, stretch: { startMs, endMs }, atMs, choose }: Props) {
  const { clock } = useScene();
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot>(null);
  const [hovered, setHovered] = useState<number | null>(null);
  const latest = useRef({ atMs, choose, clock });
  latest.current = { atMs, choose, clock };

  // Drawing a month takes a while, and a table can have hundreds of checks.
  const [isSeen, setSeen] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => entries.some((each) => each.isIntersecting) && setSeen(true),
      { rootMargin: '200px' },
    );
    if (holder.current) observer.observe(holder.current);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    const element = holder.current;
    if (!element || !isSeen) return;
    const options = optionsOf(check, history, { startMs, endMs }, latest.current.clock);
    const hooks: UPlot.Hooks.Arrays = {
      setCursor: [({ cursor }) => setHovered(cursor.idx ?? null)],
      draw: [(chart) => drawMarks(chart, history, latest.current.atMs)],
    };
    const chart = new UPlot({ ...options, hooks, width: element.clientWidth }, dataOf(history), element);
    plot.current = chart;
    chart.over.addEventListener('click', () => {
      const sighting = history[chart.cursor.idx ?? -1];
      if (sighting) latest.current.choose(sighting.period.startMs);
    });
    const redraw = (): void => chart.setSize({ width: element.clientWidth, height: HEIGHT });
    const observer = new ResizeObserver(() => element.clientWidth !== chart.width && redraw());
    observer.observe(element);
    DARK.addEventListener('change', redraw);
    return () => {
      observer.disconnect();
      DARK.removeEventListener('change', redraw);
      chart.destroy();
    };
  }, [check, history, startMs, endMs, isSeen]);
  useEffect(() => {
    if (plot.current?.status === 1) plot.current.redraw(false);
  }, [atMs]);

  const seen = history[hovered ?? -1];
  const count = (wanted: string): number => history.filter(({ result }) => result.outcome === wanted).length;
  return (
    <div class="chart">
      <div
        ref={holder}
        role="img"
        aria-label={`${history.length} windows: ${count('critical')} critical, ${count('warn')} warn`}
      />
      {seen && (
        <span class="tip">
          {valueText(check, seen.result.value)} · {seen.result.outcome} · {clock.period(seen.period)}
        </span>
      )}
    </div>
  );
}

function colour(name: string): () => string {
  return () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

function middleOf({ startMs, endMs }: Period): number {
  return (startMs + endMs) / 2;
}

/** In the order of the series in `optionsOf`. A lower threshold of 0 is no threshold. */
function dataOf(history: readonly Sighting[]): UPlot.AlignedData {
  const column = (pick: (result: CheckResult) => number | null | undefined) =>
    history.map(({ result }) => pick(result) ?? null);
  const limits = (level: keyof Bands) => [
    column(({ bands }) => bands?.[level]?.[0] || null),
    column(({ bands }) => bands?.[level]?.[1]),
  ];
  return [
    history.map(({ period }) => middleOf(period)),
    column(({ bands }) => bands?.expected?.[1]),
    column(({ bands }) => bands?.expected?.[0]),
    ...limits('critical'),
    ...limits('warn'),
    column(({ value }) => value),
  ];
}

function rangeOf(history: readonly Sighting[]): [number, number] {
  const reach = (pick: (result: CheckResult) => (number | null)[]): number[] => {
    const values = history.flatMap(({ result }) => pick(result)).filter((value) => value !== null);
    return [
      values.reduce((a, b) => Math.min(a, b), Infinity),
      values.reduce((a, b) => Math.max(a, b), -Infinity),
    ];
  };
  const [least, most] = reach(({ value, bands }) => [value, ...(bands?.warn ?? [])]);
  const [lowest, highest] = reach(({ bands }) => bands?.critical ?? []);
  const room = THRESHOLD_REACH * (most - least);
  const [low, high] = [
    lowest > least - room ? Math.min(least, lowest) : least,
    highest < most + room ? Math.max(most, highest) : most,
  ];
  const margin = (high - low || Math.abs(high) || 1) / 12;
  return [low >= 0 ? Math.max(0, low - margin) : low - margin, high + margin];
}

function optionsOf(
  check: string,
  history: readonly Sighting[],
  period: Period,
  clock: Clock,
): Omit<UPlot.Options, 'width'> {
  const line = (name: string, more: UPlot.Series): UPlot.Series => ({
    stroke: colour(name),
    points: { show: false },
    ...more,
  });
  const [band, critical, warn] = [
    line('band', { width: 0 }),
    line('critical', { width: 1, dash: [7, 3] }),
    line('warn-mark', { width: 1, dash: [2, 3] }),
  ];
  const axis = {
    stroke: colour('muted'),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    ticks: { show: false },
    grid: { stroke: colour('rule'), width: 1 },
  };
  const ticks = (chart: UPlot) => clock.ticks(period, Math.max(2, chart.width / TICK_PIXELS - 1));
  return {
    height: HEIGHT,
    padding: [8, 14, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { x: false, y: false } },
    scales: { x: { time: false, range: [period.startMs, period.endMs] }, y: { range: rangeOf(history) } },
    axes: [
      {
        ...axis,
        size: 24,
        splits: (chart) => ticks(chart).map(({ atMs }) => atMs),
        values: (chart) => ticks(chart).map(({ label }) => label),
      },
      {
        ...axis,
        size: 60,
        space: 28,
        ...(check === 'freshness' && { incrs: ROUND_SECONDS }),
        values: (_, splits) => splits.map((value) => valueText(check, Number(value.toPrecision(10)))),
      },
    ],
    series: [
      {},
      { ...band },
      { ...band },
      { ...critical },
      { ...critical },
      { ...warn },
      { ...warn },
      line('line', { width: 1.25, points: { size: 4, fill: colour('line') } }),
    ],
    bands: [{ series: [1, 2], fill: colour('band') }],
  };
}

/** A rule at the chosen window, a triangle on each WARN and a disc on each CRITICAL. */
function drawMarks(chart: UPlot, history: readonly Sighting[], atMs: number): void {
  const { ctx, bbox } = chart;
  const size = 3.2 * UPlot.pxRatio;
  const [ink, warn, critical] = ['text', 'warn-mark', 'critical'].map((name) => colour(name)());
  ctx.save();
  for (const { period, result } of history) {
    const x = chart.valToPos(middleOf(period), 'x', true);
    if (period.startMs === atMs) {
      ctx.fillStyle = ink;
      ctx.fillRect(Math.round(x), bbox.top, UPlot.pxRatio, bbox.height);
    }
    if (result.value === null || (result.outcome !== 'warn' && result.outcome !== 'critical')) continue;
    const y = chart.valToPos(result.value, 'y', true);
    ctx.fillStyle = result.outcome === 'warn' ? warn : critical;
    ctx.beginPath();
    if (result.outcome === 'critical') ctx.arc(x, y, size, 0, 2 * Math.PI);
    else
      for (const [across, down] of [
        [0, -1.3],
        [1.2, 1],
        [-1.2, 1],
      ])
        ctx.lineTo(x + across * size, y + down * size);
    ctx.fill();
  }
  ctx.restore();
}
