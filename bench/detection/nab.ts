/** The Numenta Anomaly Benchmark's taxi and tweet series, through `sentinel check` with default thresholds. */
import { readFileSync } from 'node:fs';
import { check } from '../../src/jobs/check.ts';
import { sharedData } from '../../test/support/shared-data.ts';

type Span = [startMs: number, endMs: number];

const TWEETS = ['AAPL', 'CRM', 'FB', 'IBM', 'PFE'];
const PROBATION_ROWS = 750;
const FALSE_ALARM = 0.11;

const timeOf = (text: string): number => Date.parse(`${text.slice(0, 19).replace(' ', 'T')}Z`);

/** The files' times have no zone, and their labels are read the same way. */
async function judge(file: string, window: string) {
  const labels: Span[] = JSON.parse(readFileSync(sharedData('nab/labelled-windows.json'), 'utf8'))[file].map(
    (span: string[]) => span.map(timeOf),
  );
  const opened: Span[] = [];
  const critical: Span[] = [];
  await check({
    contract: { tables: { series: { time: 'timestamp', window, volume: { count: 'value' } } } },
    files: { series: sharedData(`nab/${file}`) },
    onEvent(event) {
      if (event.type !== 'alert' && event.type !== 'verdict') return;
      const span: Span = [Date.parse(event.start), Date.parse(event.end)];
      if (event.type === 'alert' && event.state === 'opened') opened.push(span);
      if (event.type === 'verdict' && event.checks[0].outcome === 'critical') critical.push(span);
    },
  });
  return { labels, opened, critical };
}

export async function taxi() {
  const { labels, opened, critical } = await judge('nyc_taxi.csv', '30m');
  const inside = ([from, to]: Span, [startMs]: Span): boolean => startMs >= from && startMs <= to;
  return {
    found: labels.filter((label) => critical.some((window) => inside(label, window))).length,
    labelled: labels.length,
    outside: opened
      .filter((window) => !labels.some((label) => inside(label, window)))
      .map(([startMs]) => new Date(startMs).toISOString()),
  };
}

export async function tweets() {
  const series = [];
  for (const name of TWEETS) {
    const file = `Twitter_volume_${name}.csv`;
    const { labels, opened } = await judge(file, '5m');
    const times = readFileSync(sharedData(`nab/${file}`), 'utf8')
      .trim()
      .split('\n')
      .slice(1)
      .map(timeOf);
    const rowAt = (ms: number): number => times.findIndex((time) => time >= ms);
    const detections = opened.map(([startMs]) => rowAt(startMs)).filter((row) => row >= PROBATION_ROWS);
    series.push({
      name,
      ...standardScore(
        labels.map(([from, to]) => [rowAt(from), rowAt(to)]),
        detections,
      ),
    });
  }
  const total = (key: 'raw' | 'labelled' | 'found' | 'falseAlarms'): number =>
    series.reduce((sum, each) => sum + each[key], 0);
  // A detector that never fires scores 0, and a perfect one 100.
  const score = (100 * (total('raw') + total('labelled'))) / (2 * total('labelled'));
  return {
    score,
    found: total('found'),
    labelled: total('labelled'),
    falseAlarms: total('falseAlarms'),
    series,
  };
}

/** NAB's standard profile. Labels and detections are row numbers, ascending. */
function standardScore(labels: number[][], detections: number[]) {
  const weight = (position: number): number => (position > 3 ? -1 : 2 / (1 + Math.exp(5 * position)) - 1);
  const hits = labels.map(([from, to]) => {
    const first = detections.find((row) => row >= from && row <= to);
    return first === undefined ? -1 : weight(-(to - first + 1) / (to - from + 1)) / weight(-1);
  });
  const alarms = detections
    .filter((row) => !labels.some(([from, to]) => row >= from && row <= to))
    .map((row) => {
      const before = labels.findLast(([, to]) => to < row);
      return FALSE_ALARM * (before ? weight((row - before[1]) / (before[1] - before[0])) : -1);
    });
  return {
    raw: [...hits, ...alarms].reduce((sum, each) => sum + each, 0),
    labelled: labels.length,
    found: hits.filter((hit) => hit > 0).length,
    falseAlarms: alarms.length,
  };
}
