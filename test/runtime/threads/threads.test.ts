import { expect, test } from 'vitest';
import { run } from '../../../src/jobs/run.ts';
import { tempFolder } from '../../codecs/avro/support.ts';
import { testSameVerdicts } from './same-verdicts.ts';

testSameVerdicts();

test.each([-1, 1.5, 1000])('%d threads are refused', async (threads) => {
  const job = run({ contract: { tables: { orders: {} } }, folder: tempFolder(), threads });
  await expect(job).rejects.toThrow(/Give a whole number from 0/);
});
