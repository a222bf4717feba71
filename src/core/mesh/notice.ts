import type { Notice } from '../events.ts';
import type { OrderChange } from './results.ts';

export const ORDER_CHANGE = 'order-change';

/** The model stands where a table would. `at` tells apart the changes that have no period. */
export function orderChangeNotice(name: string, change: OrderChange, at: string): Notice {
  const { model = 'model', period, from, to, previousSet, minimalFailureSet } = change;
  const [before, now] = [previousSet, minimalFailureSet].map((set) => set.join(', ') || 'no feed');
  return {
    type: 'notice',
    id: `${name}/${model}/${ORDER_CHANGE}/${period ?? at}/${from}-${to}`,
    name,
    table: model,
    code: ORDER_CHANGE,
    message: `The interaction order went from ${from} (${before}) to ${to} (${now})${period ? ` in ${period}` : ''}.`,
  };
}
