/** The `by` and `where` keys. A kind of check takes them and passes them on; it never sees their effect. */
import { z } from 'zod';
import { columnList } from '../contract/values.ts';

export const scopeKeys = {
  by: z
    .union([z.literal(false), columnList], { error: 'expected a column name, a list of them, or false.' })
    .optional()
    .describe(
      "Judge each segment by these settings. False: judge only the whole. Default: the table's `by`.",
    ),
  where: z.string().optional().describe('Judge only the rows for which this is true. Default: all rows.'),
};

export interface Scope {
  readonly by?: readonly string[] | false;
  readonly where?: string;
  /** Segments to judge even if they have never had a row. */
  readonly named?: readonly string[];
  /** Where the two keys stand in the contract. Default: with the check's limits. */
  readonly at?: readonly (string | number)[];
}
