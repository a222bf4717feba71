/** The worker thread of `scanFiles`. */
import { workerData } from 'node:worker_threads';
import { BlockWriter } from '../avro/block-writer.ts';
import { BlockRing } from '../block-ring.ts';
import { serve } from '../thread.ts';
import { openRowSource } from './formats.ts';
import { scanRows } from './scan.ts';
import type { ScanOrder, ScanReport } from './scan-files.ts';

const { files, plan, taken }: ScanOrder = workerData;

await serve<ScanReport>(async (post) => {
  const output = new BlockWriter(plan);
  const ring = new BlockRing(plan, taken);
  for (const [file, { path, options }] of files.entries()) {
    let done = 0;
    await scanRows(await openRowSource(path, options), options, output, {
      onBlock: (block) => post({ file, done, parcel: ring.pack(block) }),
      onBytes: (bytes) => {
        done = bytes;
      },
    });
    post({ file, done });
  }
});
