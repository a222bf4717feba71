import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type ServeOptions, serve, type Verdict } from '../../src/index.ts';
import { withSchema } from '../runtime/support/log.ts';
import { isoAt, rowsOf } from '../runtime/support/runner.ts';
import { stageOf } from '../runtime/support/stage.ts';

/** It would draw an image and end a script, if it were ever taken for markup. */
export const MARKUP = '</script><img src=x> & "co"';

const SHOP = {
  window: '1h',
  tables: {
    orders: {
      time: 'at',
      key: ['id'],
      owner: 'billing',
      gate: true,
      nulls: { note: '0%' },
      drift: { ref: { edges: [1], shares: [0.5, 0.5] } },
    },
    visits: { time: 'at' },
  },
  lineage: {
    jobs: { rollup: { reads: ['orders'], writes: ['daily'] } },
    tables: { daily: null },
    reports: { [MARKUP]: { reads: ['daily'] }, Traffic: { reads: ['visits'] } },
  },
};

/** Six hours. In hours 3 and 4 every order loses its note, and the incident is still open. */
export async function brokenShop(more = {}) {
  const input = { ...SHOP, ...more };
  const stage = await stageOf(input);
  await stage.send(
    'orders',
    rowsOf(0, 6, ({ id }) => ({ ref: 1 + (id % 2), note: id >= 3000 && id < 5000 ? null : 'x' })),
  );
  await stage.send('visits', rowsOf(0, 6));
  await stage.runToEnd(7);
  return { stage, options: { contract: withSchema(input), folder: join(stage.folder, 'log') } };
}

/** Resolves to its URL once it has read the topics. It stops with the test, or with `signal`. */
export function serving(options: ServeOptions): Promise<string> {
  const stop = new AbortController();
  options.signal?.addEventListener('abort', () => stop.abort());
  return new Promise((resolve, reject) => {
    let url = '';
    const onListening = (given: string) => {
      url = given;
    };
    const served = serve({
      listen: 0,
      token: '',
      ...options,
      signal: stop.signal,
      onListening,
      onReady: () => resolve(url),
    });
    served.catch(reject);
    onTestFinished(() => {
      stop.abort();
      return served.catch(() => {});
    });
  });
}

export async function overviewAt(url: string) {
  return (await fetch(`${url}/api/overview`)).json();
}

export function marksOf({ pages }): string {
  return pages.flatMap(({ strips }) => strips.map(({ marks }) => marks)).join('');
}

export function verdictOf(hour: number, more: Partial<Verdict> = {}): Verdict {
  const counts = { rows: 10, late: 0, badTime: 0, undecodable: 0, tombstones: 0 };
  const window = {
    start: isoAt(hour),
    end: isoAt(hour + 1),
    revision: 0,
    status: 'OK',
    checks: [],
    offsets: [],
  } as const;
  return {
    type: 'verdict',
    id: `v${hour}`,
    name: 'sentinel',
    table: 'orders',
    ...counts,
    ...window,
    ...more,
  };
}
