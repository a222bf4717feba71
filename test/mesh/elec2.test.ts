import { expect, it } from 'vitest';
import { ROOT } from '../../scripts/tools.mjs';
import { Command } from '../support/cli.ts';
import { hasSharedData, sharedData } from '../support/shared-data.ts';

it.skipIf(!hasSharedData)(
  'runs the elec2 example, and blames no Victorian feed while those are constant',
  async () => {
    const env = { TSX_TSCONFIG_PATH: 'tsconfig.tools.json' };
    const command = [
      process.execPath,
      '--import',
      'tsx',
      'examples/elec2/certify.mjs',
      sharedData('elec2/elec.csv'),
    ];
    const { stdout, status } = await new Command(command, { cwd: ROOT, env }).ended;
    const blocks = stdout.trim().split('\n').slice(1);
    expect([status, blocks.length]).toEqual([0, 7]);
    for (const block of blocks.slice(0, 2))
      expect(block).toMatch(/^\d+-\d+ +0\.\d+ +[12] +[12] +nsw\w+(, nsw\w+)?$/);
  },
);
