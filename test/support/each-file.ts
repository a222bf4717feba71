/** Test files share a process, and so must leave nothing behind in it. */
import { afterAll, vi } from 'vitest';
import { killCommands } from './cli.ts';

afterAll(async () => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  await killCommands();
});
