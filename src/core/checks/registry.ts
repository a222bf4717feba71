import { assertions } from '../assertions/build.ts';
import { aggregates } from './aggregates.ts';
import { completeness } from './completeness.ts';
import { drift } from './drift.ts';
import { duplicates } from './duplicates.ts';
import { freshness } from './freshness.ts';
import { nulls } from './nulls.ts';
import { orphans } from './orphans.ts';
import { readable } from './readable.ts';
import { schema } from './schema.ts';
import { segments } from './segments.ts';
import { volume } from './volume.ts';

/** Each kind of check by its key under a table, in the order that verdicts list them. */
export const CHECK_KINDS = {
  volume,
  nulls,
  duplicates,
  references: orphans,
  freshness,
  drift,
  completeness,
  aggregates,
  segments,
  readable,
  schemaChanges: schema,
  assert: assertions,
};
