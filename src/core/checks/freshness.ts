/** A continuous table is judged on its silences; one with clock times for deadlines, on when its load lands. */
import { z } from 'zod';
import { readDuration, scalar, settings } from '../contract/values.ts';
import { scopeKeys } from '../segments/scope.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../time/zone.ts';
import { checkKind } from './check.ts';
import { continuousFreshness } from './freshness-continuous.ts';
import { scheduledFreshness } from './freshness-scheduled.ts';

const limit = scalar('a time of day such as 07:00, or a length of silence such as 30m', (text) => {
  const [, hours, minutes] = /^([01]?\d|2[0-3]):([0-5]\d)$/.exec(text) ?? [];
  const ms = hours ? Number(hours) * HOUR_MS + Number(minutes) * MINUTE_MS : readDuration(text);
  return ms === undefined ? undefined : { ms, deadline: Boolean(hours) };
});

export const freshness = checkKind({
  options: z
    .union([
      z.literal(false),
      settings({
        warn: limit
          .optional()
          .describe(
            'The first deadline, or the silence that warns. Default: `critical`, or learned if that is not set.',
          ),
        critical: limit
          .optional()
          .describe(
            'The last deadline, or the silence that is CRITICAL. Default: twice a `warn` silence, or learned.',
          ),
        daysAfter: z
          .int()
          .min(0)
          .optional()
          .describe("Deadlines fall this many days after the window's first day. Default 0."),
        ...scopeKeys,
      }),
    ])
    .optional()
    .describe(
      'Times of day make the table scheduled; durations replace the learned silence. False turns it off. Default: on.',
    ),
  create(given, table) {
    const refuse = (message: string): [] => {
      table.refuse(['freshness'], message);
      return [];
    };
    if (given && table.static) return refuse('does not apply to a static table. Remove it.');
    if (given === false || table.static) return [];
    const { warn, critical, daysAfter } = given ?? {};
    if (warn && critical && warn.deadline !== critical.deadline) {
      return refuse('mixes a time of day with a duration. Give two of a kind.');
    }
    if (warn && critical && warn.ms > critical.ms) return refuse('warn lies beyond critical. Swap them.');
    if (!warn?.deadline && !critical?.deadline) {
      if (daysAfter !== undefined) return refuse('daysAfter needs deadlines, such as critical: "09:00".');
      const warnMs = warn?.ms ?? critical?.ms;
      const printed =
        warnMs === undefined ? undefined : { warn: warnMs, critical: critical?.ms ?? 2 * warnMs };
      return [{ ...continuousFreshness(table, printed), scope: given }];
    }
    if (!critical) return refuse('needs a last deadline, such as critical: "09:00".');
    if (table.grid.sizeMs < DAY_MS)
      return refuse('deadlines need a window of a day or more. Set "window: 1d".');
    const shiftMs = (daysAfter ?? 0) * DAY_MS;
    const deadlines = { warn: shiftMs + (warn ?? critical).ms, critical: shiftMs + critical.ms };
    return [{ ...scheduledFreshness(table, deadlines), scope: given }];
  },
});
