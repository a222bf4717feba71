import type { AssertionKind } from './kind.ts';
import { aggregates } from './kinds/aggregates.ts';
import { arrivalForms } from './kinds/arrival-forms.ts';
import { dimension, unitSystem } from './kinds/dimensions.ts';
import { drift } from './kinds/drift.ts';
import { dedupResolved, foreignKey, unique } from './kinds/keys.ts';
import { manifestSigned } from './kinds/manifest.ts';
import { coverage, imputeTagged, notNull } from './kinds/missing.ts';
import { monotone, pathMonotone } from './kinds/monotone.ts';
import { outlierRate } from './kinds/outliers.ts';
import { pathLength } from './kinds/path-length.ts';
import { syncBounds } from './kinds/sync-bounds.ts';
import { type } from './kinds/type.ts';
import { allowed, expression, length, pattern, within } from './kinds/values.ts';

/** In the order of the reference. `registerCheck` adds to it. */
export const ASSERTIONS: AssertionKind[] = [
  unique,
  foreignKey,
  type,
  dedupResolved,
  notNull,
  coverage,
  imputeTagged,
  within,
  allowed,
  pattern,
  length,
  expression,
  ...aggregates,
  outlierRate,
  drift,
  dimension,
  unitSystem,
  monotone,
  syncBounds,
  pathMonotone,
  pathLength,
  arrivalForms,
  manifestSigned,
];
