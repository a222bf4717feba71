/** What passes between the mesh and a model. */
import { inspect } from 'node:util';
import type { Cell } from '../core/mesh/holdout.ts';

export interface Question {
  readonly degraded: string[];
  readonly period?: string;
}

export interface Request {
  /** Names it in an error. */
  readonly about: string;
  /** Made on demand, because rows are large. */
  body(): Question | { instances: Record<string, Cell>[] };
}

export interface Model {
  /** Starts a sentence. */
  readonly name: string;
  /** One answer for each request, in order. */
  ask(requests: readonly Request[]): AsyncGenerator<unknown, void>;
}

export interface Patience {
  /** For each answer. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

export const LONGEST_ANSWER_BYTES = 2 ** 27;
const DECIMAL = /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

/** JSON, or a number as `bc` or `printf` writes it. Anything else stays text, for the error to quote. */
export function parseAnswer(text: string): unknown {
  const answer = text.trim();
  if (DECIMAL.test(answer)) return Number(answer);
  try {
    return JSON.parse(answer);
  } catch {
    return answer;
  }
}

export function quote(answer: unknown): string {
  return inspect(answer, { maxStringLength: 120, maxArrayLength: 5, depth: 1, breakLength: Infinity }).slice(
    0,
    200,
  );
}

export const LATE = Symbol('late');

export async function within<Value>(limitMs: number, promise: Promise<Value>): Promise<Value | typeof LATE> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise<typeof LATE>((resolve) => {
    timer = setTimeout(resolve, limitMs, LATE);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}
