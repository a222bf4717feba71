/** A rolling window: rows are booked to one step, and a check judges the merged summaries of the last few. */
import { digestOf } from '../baselines/digest.ts';
import type { Check } from '../checks/check.ts';
import { addCounts } from '../engine/open-window.ts';
import type { RecordCounts } from '../events.ts';
import { WindowValues } from '../summaries/values.ts';

/** How a closed step's summary is kept in a check's state. */
interface Carrier<Summary, Stored> {
  store(summary: Summary): Stored;
  revive(stored: Stored): Summary;
}

interface State {
  inner: unknown;
  /** The steps before this one that are still in the window. */
  steps: { index: number; counts: RecordCounts; stored: unknown }[];
}

/** Undefined for a check whose summary cannot be kept. */
export function rolling(check: Check, steps: number, span: string): Check<unknown, State> | undefined {
  const { summary, accept } = check;
  const carrier = carrierOf(summary.create());
  if (!carrier) return undefined;
  return {
    ...check,
    identity: `${check.identity} over ${steps} steps`,
    createState: () => ({ inner: check.createState(), steps: [] }),
    judge(state, own, window) {
      const earlier = state.steps.filter(({ index }) => index > window.index - steps && index < window.index);
      const merged = summary.create();
      const counts = { ...window.counts };
      for (const step of earlier) {
        summary.merge(merged, carrier.revive(step.stored));
        addCounts(counts, step.counts);
      }
      summary.merge(merged, own);
      const step = { index: window.index, counts: { ...window.counts }, stored: carrier.store(own) };
      state.steps = [...earlier, step].slice(1 - steps);
      const partial = window.partial || earlier.length < steps - 1;
      const finding = check.judge(state.inner, merged, { ...window, counts, partial });
      return { ...finding, reason: `over the last ${span}: ${finding.reason}` };
    },
    watch: undefined,
    accept: accept && ((state) => accept(state.inner)),
  };
}

function carrierOf(empty: unknown): Carrier<unknown, unknown> | undefined {
  if (empty instanceof WindowValues) return VALUES;
  return isPlain(empty) ? PLAIN : undefined;
}

function isPlain(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return typeof value !== 'number' || Number.isFinite(value);
  return (
    (Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype) &&
    Object.values(value).every(isPlain)
  );
}

const copy = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
const PLAIN: Carrier<unknown, unknown> = { store: copy, revive: copy };

/** A step with more values keeps this many of their order statistics, so no share moves by over 0.2%. */
const KEPT_VALUES = 500;

interface StoredValues {
  count: number;
  points: number[];
  labels: [string, number][];
  labelled: number;
}

const VALUES: Carrier<WindowValues, StoredValues> = {
  store({ numbers, labels, labelled }) {
    const points = digestOf(numbers, 1, KEPT_VALUES).map(([value]) => value);
    return { count: numbers.length, points, labels: [...labels].sort(), labelled };
  },
  revive({ count, points, labels, labelled }) {
    const values = new WindowValues();
    for (let at = 0; at < count; at++)
      values.addNumber(points[Math.floor(((at + 0.5) * points.length) / count)]);
    for (const [label, times] of labels) values.addLabel(label, times);
    values.labelled = labelled;
    return values;
  },
};
