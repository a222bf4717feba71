/** The metrics of a model that predicts. Each is a mean over rows, so its noise can be measured. */
import type { Cell } from './holdout.ts';

export interface Metric {
  readonly lowerIsBetter: boolean;
  /** What it takes, for an error. */
  readonly needs: string;
  /** NaN if it cannot compare the two. */
  of(prediction: unknown, label: Cell): number;
}

const LEAST_CHANCE = 1e-15;
const TRUTHS = new Map<unknown, number>([
  [true, 1],
  ['true', 1],
  [false, 0],
  ['false', 0],
]);

const numberOf = (value: unknown): number =>
  typeof value === 'number' ? value : (TRUTHS.get(value) ?? Number.NaN);
const isBinary = (value: number): boolean => value === 0 || value === 1;

export const METRICS = {
  accuracy: {
    lowerIsBetter: false,
    needs: 'a class, or the chance of class 1',
    of(prediction, label) {
      const [guess, truth] = [numberOf(prediction), numberOf(label)];
      if (Number.isNaN(guess))
        return typeof prediction === 'string' ? Number(prediction === String(label)) : guess;
      if (Number.isInteger(guess) || guess === truth) return Number(guess === truth);
      return isBinary(truth) && guess > 0 && guess < 1 ? Number(Math.round(guess) === truth) : Number.NaN;
    },
  },
  mse: {
    lowerIsBetter: true,
    needs: 'numbers as predictions and labels',
    of: (prediction, label) => (numberOf(prediction) - numberOf(label)) ** 2,
  },
  mae: {
    lowerIsBetter: true,
    needs: 'numbers as predictions and labels',
    of: (prediction, label) => Math.abs(numberOf(prediction) - numberOf(label)),
  },
  logloss: {
    lowerIsBetter: true,
    needs: 'the chance of class 1, and labels of 0 and 1',
    of(prediction, label) {
      const [chance, truth] = [numberOf(prediction), numberOf(label)];
      if (!isBinary(truth) || !(chance >= 0 && chance <= 1)) return Number.NaN;
      return -Math.log(Math.max(LEAST_CHANCE, truth === 1 ? chance : 1 - chance));
    },
  },
} satisfies Record<string, Metric>;

export type MetricName = keyof typeof METRICS;
