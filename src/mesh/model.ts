/** One way to ask a model, whether it is a function, a module, an endpoint or a command. */
import { resolve } from 'node:path';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { SentinelError } from '../core/errors.ts';
import type { Cell } from '../core/mesh/holdout.ts';
import { formatDuration } from '../core/time/duration.ts';
import { commandModel } from './command.ts';
import { endpointModel } from './endpoint.ts';
import { LATE, type Model, type Patience, type Question, within } from './request.ts';

type Answer<Value> = Value | Promise<Value>;

export interface ModelFunctions {
  /** The metric with those feeds degraded: one number, or one for each row of the holdout. */
  score?(question: Question): Answer<number | ArrayLike<number>>;
  /** One prediction for each row. It needs `label`. */
  predict?(rows: Record<string, Cell>[]): Answer<ArrayLike<unknown>>;
}

/** Give one. */
export interface ModelOptions {
  /** A function, or a shell command that answers each line like {"degraded":["a"]} with a number. */
  readonly score?: string | ModelFunctions['score'];
  /** A function, or a shell command that answers each line like {"instances":[...]} with a list. */
  readonly predict?: string | ModelFunctions['predict'];
  /** The path of a JS module that exports `score` or `predict`. */
  readonly module?: string;
  /** A URL that takes the same lines as POST bodies. */
  readonly endpoint?: string;
}

const WAYS = ['score', 'predict', 'module', 'endpoint'] as const;
export const NAME_A_MODEL = 'Give the model with --score, --predict, --module or --endpoint.';

/** Undefined if none was given. */
export async function openModel(
  options: ModelOptions,
  verb: keyof ModelFunctions,
  patience: Patience,
): Promise<Model | undefined> {
  const ways = WAYS.filter((way) => options[way] !== undefined);
  if (ways.length === 0) return undefined;
  if (ways.length > 1)
    throw new SentinelError('usage', `Both --${ways[0]} and --${ways[1]} were given. Keep one.`);
  if (options.endpoint !== undefined) return endpointModel(options.endpoint, patience);
  if (options.module !== undefined)
    return functionModel(`The module ${options.module}`, await exportOf(options.module, verb), patience);
  const given = options[verb];
  if (given === undefined) {
    const advice =
      verb === 'score' ? 'Name the column to predict with --label.' : 'Use --predict, or drop --label.';
    throw new SentinelError('usage', `--predict and --label go together. ${advice}`);
  }
  return typeof given === 'string'
    ? commandModel(given, patience)
    : functionModel(`The ${verb} function`, given, patience);
}

type Callable = (input: never) => unknown;
const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

async function exportOf(path: string, verb: string): Promise<Callable> {
  const exports = await import(pathToFileURL(resolve(path)).href).catch((cause) => {
    throw new SentinelError('file', `Cannot load the module ${path}: ${messageOf(cause)}`, { cause });
  });
  const found = exports[verb] ?? exports.default?.[verb]?.bind(exports.default) ?? exports.default;
  if (typeof found === 'function') return found;
  throw new SentinelError(
    'usage',
    `The module ${path} exports no function "${verb}". It needs "predict" with --label, and "score" without.`,
  );
}

function functionModel(name: string, call: Callable, { timeoutMs, signal }: Patience): Model {
  return {
    name,
    async *ask(requests) {
      for (const { about, body } of requests) {
        // A function that never waits would otherwise keep a stop signal from being heard.
        await yieldTurn();
        signal?.throwIfAborted();
        const input = body();
        const fail = (problem: string, cause?: unknown): never => {
          throw new SentinelError('usage', `${name} failed on ${about}: ${problem}`, { cause });
        };
        const called = (async () => call(('instances' in input ? input.instances : input) as never))();
        const answer = await within(timeoutMs, called).catch((cause) => fail(messageOf(cause), cause));
        if (answer === LATE)
          fail(`no answer in ${formatDuration(timeoutMs)}. Raise --timeout if it is only slow.`);
        yield answer;
      }
    },
  };
}
