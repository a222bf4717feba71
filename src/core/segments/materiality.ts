/** Among many small segments, some steady one is always off by a row or two. That is real, and no news. */
import { type Check, decodedRows, type Finding } from '../checks/check.ts';
import type { RecordCounts } from '../events.ts';
import { fires } from '../evidence/evidence.ts';

/** A count must move by this many rows, and by this many times its root. */
const LEAST_CHANGE = { rows: 5, roots: 2 };
/** A rate must be this many rows over the usual. */
const LEAST_FAULTS = 3;

/** For a segment's finding against a baseline that it has learned. */
export function ifMaterial(check: Check, finding: Finding, counts: RecordCounts): Finding {
  const { count, value, reference, outcome } = finding;
  if (!fires(outcome) || value === null || reference === null) return finding;
  const reason = `${finding.reason}; too few rows to matter`;
  if (check.name === 'volume') {
    const least = Math.max(LEAST_CHANGE.rows, LEAST_CHANGE.roots * Math.sqrt(reference));
    return Math.abs(value - reference) >= least ? finding : { ...finding, outcome: 'ok', reason };
  }
  const slight = check.name === 'nulls' && count - reference * decodedRows(counts) < LEAST_FAULTS;
  return slight ? { ...finding, outcome: 'unknown', reason } : finding;
}
