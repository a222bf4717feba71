import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const KAFKA_TESTS = 'test/**/*.kafka.test.ts';
const shared = {
  // A test starts up to ten processes in turn, which takes minutes on a machine that is busy.
  testTimeout: 300_000,
  hookTimeout: 180_000,
  // Loading the product anew for each file would take as long as most files' tests.
  isolate: false,
  setupFiles: 'test/support/each-file.ts',
};

export default defineConfig({
  test: {
    // Many tests wait on a broker or a child process, so one worker would leave two cores half idle.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    globalSetup: ['scripts/bundle.mjs', 'test/support/scratch.ts'],
    projects: [
      {
        // The examples import the package by its name, and must not need a build.
        resolve: {
          alias: {
            'stream-sentinel/testing': fileURLToPath(new URL('src/testing/index.ts', import.meta.url)),
            'stream-sentinel': fileURLToPath(new URL('src/index.ts', import.meta.url)),
          },
        },
        test: {
          ...shared,
          name: 'local',
          include: ['test/**/*.test.ts', 'examples/**/*.test.js'],
          exclude: [KAFKA_TESTS],
        },
      },
      {
        // The broker starts only when one of these files is among those to run.
        test: {
          ...shared,
          name: 'kafka',
          include: [KAFKA_TESTS],
          globalSetup: 'test/support/kafka/global-setup.ts',
        },
      },
    ],
  },
});
