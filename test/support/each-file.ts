/** Test files share a process, and so must leave nothing behind in it. */
import { afterAll, vi } from 'vitest';
import { ASSERTIONS } from '../../src/core/assertions/library.ts';
import { killCommands } from './cli.ts';

const shipped = ASSERTIONS.length;

afterAll(async () => {
  ASSERTIONS.length = shipped;
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  await killCommands();
});
