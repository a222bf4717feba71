/** The assertion library, with the examples that run as tests. */
import { stringify } from 'yaml';
import { type AssertionKind, callName, type ExampleRows } from '../../src/core/assertions/kind.ts';
import { ASSERTIONS } from '../../src/core/assertions/library.ts';
import { assertContract } from '../../src/jobs/assert-contract.ts';
import { code, table } from './markdown.ts';
import { sampleRelease } from './sample-release.ts';

const SHOWN_VALUES = 6;

export function assertionReference(): string {
  const index = ASSERTIONS.map((kind) => [
    `[${kind.name}](#${callName(kind).toLowerCase()})`,
    code(kind.written),
    kind.severity,
  ]);
  return [
    '## The library',
    table(['In verdicts', 'Written as', 'Severity'], index),
    ...ASSERTIONS.flatMap(sectionOf),
  ].join('\n\n');
}

function sectionOf(kind: AssertionKind): string[] {
  const options = Object.entries(kind.options ?? {}).map(
    ([names, meaning]) => `- ${names.split(', ').map(code).join(', ')}: ${meaning}.`,
  );
  return [`### ${callName(kind)}`, kind.holds, options.join('\n'), ...examplesOf(kind)].filter(Boolean);
}

function examplesOf({ written, example }: AssertionKind): string[] {
  if (!example) return [];
  const { table: settings, failingTable, parent, earlier, signed } = example;
  const inline = (value: object) =>
    code(stringify(value, { collectionStyle: 'flow', lineWidth: 0 }).trim().slice(2, -2));
  const given = [
    settings && inline(settings),
    parent && `parent rows ${rowsText(parent)}`,
    earlier && `an earlier window of ${rowsText(earlier)}`,
    signed && 'a manifest that was signed for the first of these files',
  ].filter(Boolean);
  const line = (rows: ExampleRows, own?: object): string[] => {
    const release = signed && sampleRelease(rows === example.failing);
    const options = { ...(own ?? settings), release, parents: parent && { parent }, reference: earlier };
    const [{ outcome, reason }] = assertContract(rows, written, options).checks;
    return [`${rowsText(rows)}${own ? `, with ${inline(own)}` : ''}`, outcome, code(reason)];
  };
  return [
    `${code(written)}${given.length > 0 ? `, with ${given.join(' and ')}` : ''}:`,
    table(
      ['Rows', 'Outcome', 'Reason'],
      [line(example.passing), line(example.failing, failingTable), line([])],
    ),
  ];
}

function rowsText(rows: ExampleRows): string {
  if (rows.length === 0) return 'none';
  const columns = Object.keys(rows[0]).map((column) => {
    const values = rows.map((row) => JSON.stringify(row[column]));
    const shown = values.length > SHOWN_VALUES ? [...values.slice(0, 2), '...', ...values.slice(-1)] : values;
    return code(`${column}: ${shown.join(', ')}`);
  });
  return columns.join(' ');
}
