/** The real checker and gate on an embedded log, under a clock that the test moves. */
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { type EmbeddedLog, openEmbeddedLog } from '../../../src/bus/embedded/index.ts';
import type { ContractInput } from '../../../src/core/contract/schema.ts';
import { Stage } from './runner.ts';

/** Each table's topic is created with one partition, unless `partitions` gives another number, or 0 for no topic. */
export async function stageOf(
  input: ContractInput,
  partitions: Record<string, number> = {},
  copyOf?: string,
) {
  const folder = mkdtempSync(join(tmpdir(), 'sentinel-runtime-'));
  if (copyOf) cpSync(copyOf, join(folder, 'log'), { recursive: true });
  const bus = await openEmbeddedLog(join(folder, 'log'), { sync: false });
  onTestFinished(async () => {
    await bus.close();
    rmSync(folder, { recursive: true });
  });
  const topics = { ...Object.fromEntries(Object.keys(input.tables).map((name) => [name, 1])), ...partitions };
  const specs = Object.entries(topics).map(([name, count]) => ({ name, partitions: count }));
  await bus.ensureTopics(specs.filter((spec) => spec.partitions > 0));
  return Object.assign(new Stage<EmbeddedLog>(bus, input), { folder });
}
