/** The outage that a sink has been paged for. It is kept in a file, since the brokers cannot keep it. */
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Logger } from 'pino';
import { parseOrNothing } from '../codecs/json/readings.ts';
import type { PagerAlert } from './sink.ts';

/** A disk that fails must not stop a page, so neither method rejects. */
export class OutageNote {
  constructor(
    private readonly path: string,
    private readonly log: Logger,
  ) {}

  async read(): Promise<PagerAlert | undefined> {
    return parseOrNothing(await readFile(this.path, 'utf8').catch(() => '')) as PagerAlert | undefined;
  }

  async write(opening: PagerAlert | undefined): Promise<void> {
    const { path } = this;
    try {
      if (!opening) return await rm(path, { force: true });
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, JSON.stringify(opening));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      this.log.warn(
        `Could not write ${path} (${code}). If the pager restarts now, resolve its page by hand.`,
      );
    }
  }
}
