import { expect, it } from 'vitest';
import { demo } from '../../src/jobs/demo.ts';

it('gives alerts a command that repeats the run, with every setting that shaped it', async () => {
  const commands = new Set();
  await demo({
    days: 1,
    cadence: 'daily',
    arrearsScale: 0.001,
    volumeWarn: 0.2,
    probabilities: { double: 1 },
    onEvent: (event) => event.type === 'alert' && commands.add(event.replay),
  });
  expect([...commands]).toEqual([
    'sentinel demo --seed 42 --days 1 --cadence daily --vol-warn 0.2 --arrears-scale 0.001 --p-double 1',
  ]);
});
