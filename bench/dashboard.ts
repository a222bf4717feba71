/** `sentinel serve` on 100 tables of 15-minute windows: its start, its memory, and how soon each view is drawn. */
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Browser } from 'playwright-core';
import type { SentinelEvent } from '../src/core/events.ts';
import { iso } from '../src/core/time/duration.ts';
import { DAY_MS } from '../src/core/time/zone.ts';
import { demo } from '../src/jobs/demo.ts';
import { withContext } from '../src/jobs/workspace.ts';
import { Outbox } from '../src/runtime/outbox.ts';
import type { Overview } from '../src/web/model.ts';
import { launchBrowser } from '../test/support/browser.ts';
import { SENTINEL } from './measure.ts';
import { printRow, whole } from './table.ts';
import { Watched } from './watched.ts';

const COPIES = 25;
const DEMO_DAYS = 5;
const FLUSH_BYTES = 4 * 2 ** 20;
/** Each view's address, and something that is there only once it is drawn. */
const VIEWS = {
  'First view': ['', '.fever-row:last-child .bar'],
  'All days': ['?span=all', '.fever-row:last-child .bar'],
  "A table's month": ['table/payments-0?span=30d', '.check canvas'],
};

interface Timing {
  wallMs: number;
  /** Of the page's process, over all its threads. */
  cpuMs: number;
}

export async function dashboard(scratch: string, days: number, runs: number): Promise<void> {
  const contract = await writeHistory(mkdtempSync(join(scratch, 'dashboard-')), days);
  const server = new Watched([
    process.execPath,
    SENTINEL,
    'serve',
    '-c',
    contract,
    '--listen',
    '0',
    '--json',
  ]);
  const browser = await launchBrowser();
  try {
    const { url } = await server.next<{ url: string }>();
    await server.next();
    const start = server.usage();
    for (const [title, [view, selector]] of Object.entries(VIEWS)) {
      const timings: Timing[] = [];
      for (let run = 0; run < runs; run++)
        timings.push(await timeView(browser, `${url}/#/${view}`, selector));
      const median = (key: keyof Timing): string =>
        whole(timings.map((each) => each[key]).sort((a, b) => a - b)[runs >> 1]);
      printRow(title, { 'Drawn, ms': median('wallMs'), "The page's CPU, ms": median('cpuMs') });
    }
    const { omitted } = (await (await fetch(`${url}/api/overview`)).json()) as Overview;
    const cells = {
      'Start, s': start.seconds.toFixed(1),
      'Start, CPU s': start.cpuSeconds.toFixed(1),
      'Peak MB': whole(server.usage().peakMegabytes),
    };
    printRow(`${4 * COPIES} tables, ${days} days`, cells, `${whole(omitted.windows)} windows dropped`);
  } finally {
    await browser.close();
    await server.end();
  }
}

/** By the page's own clock, from the start of its navigation with an empty cache to the frame after the drawing. */
async function timeView(browser: Browser, url: string, selector: string): Promise<Timing> {
  const page = await browser.newPage();
  const tools = await page.context().newCDPSession(page);
  await tools.send('Performance.enable');
  await page.addInitScript(`window.drawn = new Promise(function look(resolve) {
    const isThere = document.querySelector(${JSON.stringify(selector)});
    requestAnimationFrame(() => (isThere ? resolve(performance.now()) : look(resolve)));
  })`);
  await page.goto(url, { waitUntil: 'commit' });
  const wallMs = await page.evaluate<number>('window.drawn');
  const { metrics } = await tools.send('Performance.getMetrics');
  await page.close();
  return { wallMs, cpuMs: 1000 * Number(metrics.find(({ name }) => name === 'ProcessTime')?.value) };
}

/** Real verdicts and alerts of the demo's four tables, repeated under other names and on later days. */
async function writeHistory(folder: string, days: number): Promise<string> {
  const events: SentinelEvent[] = [];
  await demo({ days: DEMO_DAYS, arrearsScale: 0.03, onEvent: (event) => events.push(event) });
  const copies = Array.from({ length: COPIES }, (_, copy) => copy);
  const names = [...new Set(events.map(({ table }) => table))].flatMap((name) =>
    copies.map((copy) => `${name}-${copy}`),
  );
  const contract = join(folder, 'sentinel.yaml');
  writeFileSync(
    contract,
    JSON.stringify({ name: 'demo', tables: Object.fromEntries(names.map((name) => [name, {}])) }),
  );
  await withContext({ contract }, async (context) => {
    const { verdicts, alert } = context.contract.topics;
    await context.bus.ensureTopics([verdicts, alert].map((name) => ({ name, partitions: 1 })));
    const outbox = await Outbox.open(context);
    for (let day = 0; day < days; day += DEMO_DAYS) {
      const later = (time: string): string => iso(Date.parse(time) + day * DAY_MS);
      for (const event of events.filter((each) => each.type === 'verdict' || each.type === 'alert')) {
        const moved = { ...event, start: later(event.start), end: later(event.end) };
        for (const copy of copies) {
          const table = `${event.table}-${copy}`;
          const incident = event.type === 'alert' && {
            incident: `${event.incident}/${day}/${copy}`,
            at: later(event.at),
          };
          outbox.publish({ ...moved, ...incident, table, id: `demo/${table}/${moved.start}` });
        }
        if (outbox.bytes > FLUSH_BYTES) await context.bus.append(outbox.take().writes);
      }
    }
    await context.bus.append(outbox.take().writes);
  });
  return contract;
}
