/** `html` and `junit`: files that a job writes besides its usual output. */
import { existsSync } from 'node:fs';
import { mkdir, open, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import type { Contract } from '../core/contract/contract.ts';
import { SentinelError } from '../core/errors.ts';
import type { SentinelEvent } from '../core/events.ts';
import { iso } from '../core/time/duration.ts';
import type { Board } from '../web/board.ts';
import { escapeMarkup } from '../web/markup.ts';
import type { Embedded } from '../web/model.ts';
import type { Reported } from './report-sheets.ts';
import type { Listeners } from './workspace.ts';

/** Its base64 is a third larger, and a browser has to open the file. */
const REPORT_BYTES = 64 * 2 ** 20;
/** A flag that lost its value takes the first input for it. */
const INPUT_NAME = /\.(csv|tsv|txt|json|jsonl|ndjson|avro|parquet|ya?ml|gz|zst)$/i;

export interface HtmlOptions {
  /** Also write the dashboard's views to this self-contained file. */
  readonly html?: string;
}

export interface JunitOptions {
  /** Also write JUnit XML to this file: a case for each check, failed if it was CRITICAL. */
  readonly junit?: string;
}

type Job<Options, Result> = (options: Options) => Promise<Result>;

/** Runs the part of a job that judges, and writes the page from its events and its result. */
type Report<Options> = <Result extends Reported>(
  contract: Contract,
  job: Job<Options, Result>,
) => Promise<Result>;

/** `work` is the whole job, from loading its contract on, so that no failure leaves an older report in place. */
export async function withReports<Options extends HtmlOptions & JunitOptions & Listeners, Result>(
  options: Options,
  work: (report: Report<Options>) => Promise<Result>,
): Promise<Result> {
  const { html, junit } = options;
  if (html === undefined && junit === undefined) return work((_, job) => job(options));
  if (html !== undefined && junit !== undefined && resolve(html) === resolve(junit))
    throw new SentinelError('usage', `--html and --junit both name ${html}. Give each a file of its own.`);
  for (const [flag, path] of Object.entries({ html, junit }))
    if (path !== undefined) await prepare(flag, path);
  const cases = junit === undefined ? undefined : new (await import('../web/junit.ts')).Junit();
  let fault: string | undefined;
  try {
    return await work(async (contract, job) => {
      const page = html === undefined ? undefined : await openPage(contract, html);
      if (cases) cases.name = contract.name;
      const onEvent = (event: SentinelEvent): void => {
        page?.board.add(event);
        if (event.type === 'verdict') cases?.add(event);
        options.onEvent?.(event);
      };
      const result = await job({ ...options, onEvent });
      await page?.write(result);
      return result;
    });
  } catch (error) {
    fault = error instanceof Error ? error.message : String(error);
    if (html !== undefined)
      await writeFile(
        html,
        `<!doctype html><meta charset="utf-8"><h1>No report</h1><p>${escapeMarkup(fault)}</p>\n`,
      ).catch(() => {});
    throw error;
  } finally {
    if (junit !== undefined && cases) await writing(junit, writeFile(junit, cases.render(fault)));
  }
}

/** Fails now, and not after a long job. It empties the file, so that a failed job leaves no older report behind. */
async function prepare(flag: string, path: string): Promise<void> {
  if (INPUT_NAME.test(path) && existsSync(path)) {
    const advice = `Give the report's own name, such as --${flag} report.${flag === 'html' ? 'html' : 'xml'}.`;
    throw new SentinelError(
      'usage',
      `--${flag} would overwrite ${path}, which looks like an input. ${advice}`,
    );
  }
  await writing(path, mkdir(dirname(path), { recursive: true }));
  await (await writing(path, open(path, 'w'))).close();
}

function writing<Result>(path: string, work: Promise<Result>): Promise<Result> {
  return work.catch((cause: Error) => {
    throw new SentinelError(
      'file',
      `Cannot write the report "${path}": ${cause.message}. Choose another path.`,
      {
        cause,
      },
    );
  });
}

async function openPage(
  contract: Contract,
  path: string,
): Promise<{ board: Board; write(result: Reported): Promise<void> }> {
  const [{ Board }, { documentOf, readBundle }, { describeResult }] = await Promise.all([
    import('../web/board.ts'),
    import('../web/document.ts'),
    import('./report-sheets.ts'),
  ]);
  const bundle = await readBundle();
  const board = new Board(contract, REPORT_BYTES);
  const write = (result: Reported): Promise<void> => {
    const { command, sheets, read } = describeResult(result);
    const overview = { ...board.overview(), sheets, report: { command, writtenAt: iso(Date.now()) } };
    const pages: Embedded['pages'] = {};
    for (const table of overview.tables) {
      table.read = read?.get(table.name);
      for (const { key } of table.pages)
        pages[`${table.name}/${key}`] = Buffer.from(board.archive.packed(table.name, key) ?? []).toString(
          'base64',
        );
    }
    return writing(path, writeFile(path, documentOf(bundle, { overview, pages })));
  };
  return { board, write };
}
