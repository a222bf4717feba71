/** What a table declares for its assertions. */
import { z } from 'zod';
import { columnList, settings } from '../contract/values.ts';
import { SEVERITIES } from '../events.ts';
import { scopeKeys } from '../segments/scope.ts';

const longForm = settings({
  that: z.string().describe('The assertion.'),
  severity: z.enum(SEVERITIES).optional().describe("What a failure counts as. Default: the assertion's own."),
  name: z.string().optional().describe('A label that starts its reasons. Default: none.'),
  ...scopeKeys,
});

export const assertOptions = z
  .array(z.union([z.string(), longForm], { error: `expected an assertion such as 'UNIQUE(id)', in quotes.` }))
  .default([])
  .describe('What must hold in every window. See [assertions](assertions.md).');

export type Entry = z.output<typeof assertOptions>[number];

export const declarationKeys = {
  tags: z.array(z.string()).default([]).describe('Words that `IF tag("...")` in an assertion tests for.'),
  units: z
    .record(
      z.string(),
      z.union([z.string(), z.literal(1).transform(String)], { error: 'expected a unit such as m/s.' }),
    )
    .optional()
    .describe('The unit of each column, for those whose Avro field names none. Default: none.'),
  constants: z
    .record(z.string(), z.number())
    .optional()
    .describe('Numbers that assertions refer to by name. Default: none.'),
  bind: z
    .record(z.string(), columnList)
    .optional()
    .describe(
      'Columns for an argument that an assertion leaves out, such as `clocks` or `path`. Default: none.',
    ),
};

/** The part of a table's settings that assertions read. */
export interface Declarations {
  readonly assert: readonly Entry[];
  readonly tags: readonly string[];
  readonly units?: Readonly<Record<string, string>>;
  readonly constants?: Readonly<Record<string, number>>;
  readonly bind?: Readonly<Record<string, readonly string[]>>;
  readonly time?: string;
  readonly showValues?: readonly string[];
  readonly drift: readonly string[] | Readonly<Record<string, unknown>>;
  readonly duplicates?: false | { readonly within?: number; readonly where?: string };
}

export function textOf(entry: Entry): string {
  return typeof entry === 'string' ? entry : entry.that;
}

/** A column may be called "constructor". */
export function own<Item>(record: Readonly<Record<string, Item>> | undefined, key: string): Item | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}
