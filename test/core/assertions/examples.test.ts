import { describe, expect, it } from 'vitest';
import { sampleRelease } from '../../../scripts/reference/sample-release.ts';
import { ASSERTIONS } from '../../../src/core/assertions/library.ts';
import { outcomeAt } from '../../../src/core/policy/severity.ts';
import { assertContract } from '../../../src/jobs/assert-contract.ts';
import { stageOf } from '../../runtime/support/stage.ts';
import { asserted, checkFiles, minute, START } from './support.ts';

const timed = (rows, at) => rows.map((row) => ({ ...row, at: minute(at) }));
const messages = (rows) =>
  rows.map((row) => ({ key: null, value: Buffer.from(JSON.stringify(row)), timestamp: START, headers: [] }));

describe.each(ASSERTIONS.filter(({ example }) => example))(
  '$name',
  ({ name, written, severity, example }) => {
    const { parent, earlier } = example;
    const call = (rows, table) =>
      assertContract(rows, written, {
        ...table,
        parents: parent && { parent },
        reference: earlier,
        release: example.signed && sampleRelease(rows === example.failing),
      }).checks;

    it.each([
      ['passing', 'ok', example.table],
      ['failing', outcomeAt(severity), example.failingTable ?? example.table],
    ])('%s rows are %s in a call, a file and a stream', async (which, outcome, table) => {
      const called = call(example[which], table);
      expect(called).toEqual([expect.objectContaining({ check: name, outcome, severity })]);
      // Sealed files and streams are in the audit log's tests.
      if (example.signed) return;
      const [{ count, value, reference, column }] = called;
      const same = [
        expect.objectContaining({ check: name, outcome, count, value, reference, ...(column && { column }) }),
      ];

      const child = { time: 'at', assert: [written], ...table };
      const rows = [...timed(earlier ?? [], -15), ...timed(example[which], 0)];
      const windows = await checkFiles(
        { child, parent: { static: true } },
        { child: rows, ...(parent && { parent }) },
      );
      expect(windows.at(-1)).toEqual(same);

      const json = { schema: undefined, format: 'json' };
      const stage = await stageOf({
        tables: { child: { ...child, ...json }, ...(parent && { parent: { static: true, ...json } }) },
      });
      if (parent) await stage.send('parent', messages(parent));
      await stage.send('child', messages(rows));
      await stage.runToEnd(12);
      expect(asserted((await stage.verdicts('child')).at(-1))).toEqual(same);
    });

    it('is never ok with no rows', () => {
      const outcome = example.empty ? outcomeAt(severity) : 'unknown';
      expect(call([], example.table)).toEqual([expect.objectContaining({ check: name, outcome, count: 0 })]);
    });
  },
);
