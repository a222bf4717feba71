/** The feeds' recent verdicts: from a file of them, from judging the given files, or as published. */
import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { SentinelError } from '../core/errors.ts';
import type { Verdict } from '../core/events.ts';
import type { Symptom } from '../core/mesh/results.ts';
import { SymptomLog } from '../core/mesh/symptoms.ts';
import { DAY_MS } from '../core/time/zone.ts';
import { EventReader } from '../runtime/event-reader.ts';
import { check } from './check.ts';
import type { MeshOptions } from './mesh-options.ts';
import { hasBus, type Setup } from './mesh-setup.ts';
import { connect } from './workspace.ts';

export interface VerdictOptions extends MeshOptions {
  /** Verdicts, or the path of what `check --json` or `run --json` printed. */
  readonly verdicts?: string | readonly Verdict[];
}

const time = z.string().refine((text) => !Number.isNaN(Date.parse(text)));
const verdictLine = z.looseObject({
  table: z.string(),
  start: time,
  end: time,
  checks: z.array(z.looseObject({ check: z.string(), outcome: z.string(), reason: z.string().default('') })),
});

/** With no `sinceMs`, those of the 24 hours before the latest verdict. */
export async function judgedSymptoms(
  { contract, graph, feeds }: Setup,
  options: VerdictOptions,
  { sinceMs, untilMs = Infinity }: { sinceMs?: number; untilMs?: number },
): Promise<Symptom[]> {
  const log = new SymptomLog(feeds);
  let latestMs = -Infinity;
  const add = (verdict: Verdict): void => {
    if (Date.parse(verdict.start) >= untilMs) return;
    latestMs = Math.max(latestMs, Date.parse(verdict.end));
    log.add(verdict);
  };

  const { verdicts, files = {}, onProgress } = options;
  if (typeof verdicts === 'string') await readVerdicts(verdicts, add);
  else if (verdicts) verdicts.forEach(add);
  else if (options.contract && Object.keys(files).length > 0) {
    await check({
      contract: options.contract,
      files,
      onProgress,
      openEnded: true,
      onEvent: (event) => event.type === 'verdict' && add(event),
    });
  } else if (contract && graph && hasBus(contract, options)) {
    const bus = await connect(contract, options);
    try {
      const reader = new EventReader({ bus, contract }, ['verdict'], {
        sinceMs: sinceMs ?? Date.now() - DAY_MS,
      });
      for await (const { event } of reader.toEnd()) add(event);
    } finally {
      await bus.close();
    }
  }
  return log.symptoms(sinceMs ?? latestMs - DAY_MS);
}

async function readVerdicts(path: string, add: (verdict: Verdict) => void): Promise<void> {
  const input = createReadStream(path);
  let number = 0;
  try {
    for await (const text of createInterface({ input, crlfDelay: Infinity })) {
      number++;
      const line = text.trim() === '' ? {} : JSON.parse(text.trim());
      if (line.type === 'verdict') add(verdictLine.parse(line) as unknown as Verdict);
    }
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    const problem = code ? `Cannot read ${path} (${code})` : `${path}, line ${number}: this is no verdict`;
    throw new SentinelError('file', `${problem}. --verdicts takes what "sentinel check --json" prints.`, {
      cause,
    });
  } finally {
    input.destroy();
  }
}
