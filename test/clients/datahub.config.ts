import { defineConfig } from 'vitest/config';

export default defineConfig({ test: { include: ['test/clients/datahub.sdk.ts'], testTimeout: 120_000 } });
