/** Records that could not be decoded or placed in time. One is a fact, so it needs no evidence. */
import { inOrder, OUT_OF_ORDER, settings, thresholdKeys, thresholdsOf } from '../contract/values.ts';
import { outcomeOf } from '../evidence/evidence.ts';
import { NO_SUMMARY } from '../summaries/summary.ts';
import { type Check, checkKind, decodedRows } from './check.ts';
import { amount, counted } from './wording.ts';

const DEFAULTS = { warn: 0, critical: 0.01 };

export const readable = checkKind({
  options: settings(thresholdKeys('the share of such records', DEFAULTS))
    .refine(inOrder, OUT_OF_ORDER)
    .optional()
    .describe('Undecodable records and bad times. Default: always on.'),
  create(given) {
    const thresholds = thresholdsOf(given ?? {}, DEFAULTS);
    const check: Check<null, null> = {
      name: 'readable',
      identity: '',
      limits: { ...thresholds, at: ['readable'], of: 'rate' },
      summary: NO_SUMMARY,
      createState: () => null,
      judge(_state, _summary, { counts }) {
        const count = counts.undecodable + counts.badTime;
        const records = decodedRows(counts) + counts.undecodable + counts.tombstones;
        if (records === 0) {
          return {
            count,
            value: null,
            reference: 0,
            outcome: 'unknown',
            reason: 'no records in this window',
          };
        }
        const faults = [
          counts.undecodable > 0 && `${amount(counts.undecodable)} undecodable`,
          counts.badTime > 0 && `${amount(counts.badTime)} with a missing, unreadable or impossible time`,
        ].filter(Boolean);
        return {
          count,
          value: count / records,
          reference: 0,
          outcome: outcomeOf(count / records, thresholds),
          reason: `${counted(records, 'record')}, ${faults.join(', ') || 'all readable'}`,
        };
      },
    };
    return [check];
  },
});
