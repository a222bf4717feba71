import { NULL, NUMERIC_TEXT, PRESENT } from '../rows.ts';
import type { SummaryKind } from './summary.ts';

export const MAX_DELIVERIES = 100_000;

export interface Declarations {
  /** The largest count that each delivery's rows declare. Complete while it has at most MAX_DELIVERIES entries. */
  readonly byDelivery: Map<number, number>;
}

function declare({ byDelivery }: Declarations, delivery: number, rows: number): void {
  if (byDelivery.size <= MAX_DELIVERIES)
    byDelivery.set(delivery, Math.max(rows, byDelivery.get(delivery) ?? 0));
}

/** Without `deliveryVector`, or where it is null, all the rows are one delivery. */
export function declarations(countVector: number, deliveryVector?: number): SummaryKind<Declarations> {
  return {
    create: () => ({ byDelivery: new Map() }),
    add(summary, { block, rows, from, to, times, startMs }) {
      const { kinds, numbers } = block.vectors[countVector];
      const ids = deliveryVector === undefined ? undefined : block.vectors[deliveryVector];
      let lastDelivery = Number.NaN;
      let lastCount = Number.NaN;
      for (let at = from; at < to; at++) {
        const row = rows[at];
        const count = numbers[row];
        const isNumber = kinds[row] === PRESENT || kinds[row] === NUMERIC_TEXT;
        if (!isNumber || !Number.isSafeInteger(count) || count < 0 || !(times[row] >= startMs)) continue;
        // 53 bits of the fingerprint, which is what a number holds.
        const delivery =
          ids && ids.kinds[row] !== NULL ? ids.keys[row * 2] * 2 ** 21 + (ids.keys[row * 2 + 1] >>> 11) : 0;
        if (delivery !== lastDelivery || count !== lastCount) declare(summary, delivery, count);
        lastDelivery = delivery;
        lastCount = count;
      }
    },
    merge(into, other) {
      for (const [delivery, rows] of other.byDelivery) declare(into, delivery, rows);
    },
  };
}
