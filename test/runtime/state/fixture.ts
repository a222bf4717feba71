import { fileURLToPath } from 'node:url';
import type { ContractInput } from '../../../src/core/contract/schema.ts';

export const fixtureFolder = (format: number) => fileURLToPath(new URL(`format-${format}`, import.meta.url));

export const FIXTURE_CONTRACT: ContractInput = {
  window: '1h',
  clearAfter: 'never',
  tables: {
    lookup: { static: true, key: ['id'] },
    orders: { time: 'at', key: ['id'], nulls: { note: '0%' }, drift: ['note'], gate: true },
    lines: {
      time: 'at',
      nulls: ['note'],
      drift: ['other'],
      references: [
        { columns: ['ref'], to: 'orders' },
        { columns: ['other'], to: 'lookup' },
      ],
    },
  },
};
