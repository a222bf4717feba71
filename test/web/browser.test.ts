import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { backtest, check, demo, drill } from '../../src/index.ts';
import { sales } from '../jobs/history-support.ts';
import { scratch } from '../jobs/init-support.ts';
import { readTopic } from '../runtime/support/log.ts';
import { msAt, rowsOf } from '../runtime/support/runner.ts';
import { CHROMIUM, launchBrowser } from '../support/browser.ts';
import { brokenShop, MARKUP, serving } from './support.ts';

const PHONE = { viewport: { width: 360, height: 740 }, colorScheme: 'dark' };

let browser: Browser;

/** The test fails if the page throws, breaks its own content policy, or asks for anything from elsewhere. */
async function open(url: string, options = {}): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, ...options });
  const faults: string[] = [];
  const home = url.startsWith('file:') ? url : new URL(url).origin;
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (line) => /Content.Security/.test(line.text()) && faults.push(line.text()));
  page.on('request', (request) => request.url().startsWith(home) || faults.push(request.url()));
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

const shows = (locator, ...texts: (string | RegExp)[]) =>
  Promise.all(texts.map((text) => expect.poll(() => locator.innerText(), { timeout: 30_000 }).toMatch(text)));
const panel = (page, name) => page.getByRole('region', { name, exact: true });
const go = (page, name) => page.getByRole('navigation').getByRole('link', { name }).click();

async function decide(page: Page, button: string, verb: string, preview: string) {
  await page.getByRole('button', { name: button }).click();
  const dialog = page.getByRole('dialog');
  await shows(dialog, preview);
  await dialog.getByLabel('Your name').fill('on call');
  await dialog.getByLabel('Why').fill('looked at it');
  await dialog.getByRole('button', { name: verb }).click();
  await shows(dialog, 'Done.');
  await page.keyboard.press('Escape');
}

describe.skipIf(!CHROMIUM && !process.env.CI)('in a browser', () => {
  beforeAll(async () => {
    browser = await launchBrowser();
  });
  afterAll(() => browser?.close());

  it('one screen tells an incident, and leads to its evidence and the reports affected', async () => {
    const { stage, options } = await brokenShop();
    const page = await open(await serving(options));
    const card = page.getByRole('article');
    await shows(
      card,
      'orders: nulls(note)',
      'Mon 4 Mar 2024, 03:00',
      MARKUP,
      '60 rows held',
      '0:60-79',
      'sentinel replay',
    );
    await shows(page.getByRole('status'), 'No checker is running');
    const chart = await panel(page, 'Fever chart').boundingBox();
    expect(chart.y + chart.height).toBeLessThan(720);

    await page.getByRole('link', { name: 'See the evidence' }).click();
    await shows(panel(page, 'nulls(note)'), /Value\s+100%/, /WARN\s+> 5%/, /CRITICAL\s+> 15%/);
    await page.getByRole('img', { name: '6 windows: 2 critical' }).locator('canvas').waitFor();
    await shows(panel(page, 'drift(ref)'), /up to 1\s+50%\s+50%/);

    expect(await page.getByRole('alert').count()).toBe(0);
    await page.goto(page.url().replace(/at=\d+/, `at=${msAt(9)}`));
    await shows(page.getByRole('alert'), 'There is no verdict for Mon 4 Mar 2024, 09:00');

    await go(page, 'Lineage');
    await shows(page.getByRole('row', { name: 'AFFECTED' }), MARKUP, 'orders: Mon 4 Mar 2024, 02:00–03:00');
    await shows(page.getByRole('row', { name: 'Traffic' }), 'TRUSTED');
    expect(await page.locator('.node.bad').count()).toBe(4);
    expect(await page.locator('img').count()).toBe(0);

    await go(page, 'Tie-out');
    await shows(page.locator('main'), '240 records in 12 table-windows');
    await stage.send('visits', rowsOf(6, 7));
    await stage.runToEnd(8);
    await shows(page.locator('main'), '260 records in 13 table-windows');
  });

  it('a person discards, releases and clears, and the gate does it', async () => {
    const { stage, options } = await brokenShop();
    const page = await open(`${await serving(options)}/#/held`);
    await page.getByLabel('03:00–04:00').check();
    await decide(page, 'Discard…', 'Discard', '20 rows of 1 window will stay in quarantine');
    await page.getByLabel('04:00–05:00').check();
    await decide(page, 'Release…', 'Release', '20 rows of 1 window will go to the clean topic');
    await go(page, 'Overview');
    await decide(page, 'Clear quarantine…', 'Clear', 'This ends 1 incident');
    await shows(page.getByRole('heading', { level: 1 }), 'No open incidents');
    expect((await stage.status('orders')).gate).toMatchObject({ passed: 100, held: 0, discarded: 20 });
    expect((await readTopic(stage.bus, 'orders.clean')).flat()).toHaveLength(100);
  });

  it('works by keyboard on a dark phone, behind a token, and says when the server has gone', async () => {
    const stop = new AbortController();
    const url = await serving({ ...(await brokenShop()).options, token: 'right', signal: stop.signal });
    const page = await open(`${url}/#token=wrong`, PHONE);
    await shows(page.getByRole('alert'), "not this dashboard's token");
    expect(page.url()).toBe(`${url}/`);
    await page.getByLabel('Token').fill('right');
    await page.keyboard.press('Enter');

    const strip = page.getByRole('slider', { name: 'orders' });
    await strip.waitFor();
    const heights = await page
      .locator('.swatch rect')
      .evaluateAll((bars) => bars.map((bar) => bar.getAttribute('height')));
    expect(new Set(heights).size).toBe(4);
    expect(await page.evaluate('getComputedStyle(document.body).backgroundColor')).toBe('rgb(15, 18, 23)');
    await page.getByRole('link', { name: 'orders', exact: true }).focus();
    for (const key of ['Tab', 'ArrowLeft', 'ArrowLeft']) await page.keyboard.press(key);
    expect(await strip.getAttribute('aria-valuetext')).toBe('CRITICAL · Mon 4 Mar 2024, 03:00–04:00');
    await page.keyboard.press('Enter');
    await shows(panel(page, 'The chosen window'), '03:00–04:00');

    for (const view of ['Incidents', 'Held', 'Lineage', 'Tie-out', 'Overview']) {
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(PHONE.viewport.width);
      await go(page, view);
    }
    await page.getByRole('button', { name: 'Forget the token' }).click();
    await page.getByLabel('Token').waitFor();
    await page.goto(`${url}/#token=right`);
    await strip.waitFor();
    stop.abort();
    await shows(page.getByRole('status'), 'The server has not answered');
  });

  it('check, backtest and drill each write one file that needs nothing else', async () => {
    const column = `${MARKUP}\u0001\u202e`;
    const rows = sales(24, 40, (hour) => ({ [column]: hour === 5 ? null : 1 }));
    const files = { sales: scratch().jsonl('sales', rows) };
    const contract = { tables: { sales: { time: 'at', window: '1h', nulls: { [column]: '0%' } } } };
    const [html, junit] = ['report.html', 'junit.xml'].map((name) => join(dirname(files.sales), name));

    await check({ contract, files, html, junit });
    const page = await open(pathToFileURL(html).href);
    await shows(page.locator('main'), '1 incident, none still open', MARKUP, /\\u202e\)/);
    await page.getByRole('link', { name: 'sales', exact: true }).click();
    await page.getByRole('img', { name: '24 windows: 1 critical' }).locator('canvas').waitFor();
    await go(page, 'Tie-out');
    await shows(panel(page, 'Records'), /960.*TIES OUT/s);
    const failed = await page.evaluate(
      (xml) => {
        const found = new DOMParser()
          .parseFromString(xml, 'text/xml')
          .querySelectorAll('failure, parsererror');
        return [...found].map((each) => [
          each.parentElement.getAttribute('name'),
          each.getAttribute('message'),
        ]);
      },
      readFileSync(junit, 'utf8'),
    );
    expect(failed).toEqual([
      [`nulls(${MARKUP}\ufffd\\u202e)`, expect.stringMatching(/^CRITICAL in 1 of 24 windows/)],
    ]);

    await go(page, 'Overview');
    await backtest({ contract, files, html });
    await page.reload();
    await go(page, 'Results');
    await shows(panel(page, 'Pages for sales'), '1 page in 24 windows');
    await drill({ contract, files, html, accidents: ['nulled-column'] });
    await page.reload();
    await shows(panel(page, 'Accidents in sales'), /nulled-column.*paged/s);
  });

  it('the demo serves and writes its estate, with its scorecard and reports', async () => {
    const html = join(dirname(scratch().jsonl('none', [])), 'demo.html');
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    let played: Promise<unknown> | undefined;
    const url = await new Promise<string>((onListening, reject) => {
      const small = { days: 1, cadence: 'daily', arrearsScale: 0.01 } as const;
      played = demo({
        ...small,
        html,
        serve: true,
        listen: 0,
        token: '',
        signal: stop.signal,
        onListening,
      }).catch(reject);
    });
    const page = await open(url);
    await go(page, 'Results');
    await shows(panel(page, 'Scorecard'), 'Seed 42, 1 day');
    await go(page, 'Lineage');
    await shows(panel(page, 'Reports and models'), 'Cash position');
    stop.abort();
    expect(await played).toMatchObject({ type: 'scorecard' });
    expect(readFileSync(html, 'utf8')).toContain('Seed 42, 1 day');
  });
});
