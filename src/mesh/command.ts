/**
 * A model as a shell command: a line in, a line out. It is started for each round of requests, and its input is
 * closed after the last, so one that buffers its output or reads all its input first works too.
 */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { SentinelError } from '../core/errors.ts';
import { formatDuration } from '../core/time/duration.ts';
import {
  LATE,
  LONGEST_ANSWER_BYTES,
  type Model,
  type Patience,
  parseAnswer,
  quote,
  type Request,
  within,
} from './request.ts';

const NAME = 'The command';
/** How long it may take to leave once it has said all it will. */
const PARTING_MS = 1000;
/** One that has answered everything may still be saving its own files. */
const TIDYING_MS = 5000;
const KEPT_ERROR_CHARACTERS = 1000;

export function commandModel(command: string, patience: Patience): Model {
  if (command.trim() === '') throw new SentinelError('usage', 'The command is empty. Give one to run.');
  return { name: NAME, ask: (requests) => converse(command, requests, patience) };
}

async function* converse(command: string, requests: readonly Request[], { timeoutMs, signal }: Patience) {
  signal?.throwIfAborted();
  const child = start(command);
  const stop = (): void => end(child);
  process.once('exit', stop);
  signal?.addEventListener('abort', stop);
  let said = '';
  child.stderr.setEncoding('utf8').on('data', (text) => {
    said = (said + text).slice(-KEPT_ERROR_CHARACTERS);
  });
  const ended = once(child, 'close').then(
    ([code, killer]) => (killer ? `was ended by ${killer}` : `exited with status ${code}`),
    (error) => `could not be started (${error.code})`,
  );
  const failure = (problem: string): SentinelError => {
    signal?.throwIfAborted();
    return new SentinelError(
      'usage',
      `${NAME} ${problem}${said.trim() && `\nIt wrote to standard error:\n${said.trim()}`}`,
    );
  };
  // A command that stops reading shows as one that does not answer.
  pipeline(function* () {
    for (const { body } of requests) yield `${JSON.stringify(body())}\n`;
  }, child.stdin).catch(() => {});

  const lines = linesOf(child.stdout);
  try {
    for (const [answered, { about }] of requests.entries()) {
      const line = await within(timeoutMs, lines.next()).finally(() => signal?.throwIfAborted());
      const progress = `after ${answered} of ${requests.length} answers`;
      if (line === LATE) {
        const advice =
          'It must print one line for each line that it reads, and flush it. Raise --timeout if it is only slow, or answers all at the end.';
        throw failure(
          `timed out: no answer to ${about} in ${formatDuration(timeoutMs)}, ${progress}. ${advice}`,
        );
      }
      if (line.done) {
        const how = await within(PARTING_MS, ended);
        throw failure(
          `${how === LATE ? 'closed its output' : how} ${progress}, with none to ${about}. It must answer every line.`,
        );
      }
      // A line too many means that the others answered the wrong requests, so the last is held until that is known.
      const extra = answered === requests.length - 1 ? await within(PARTING_MS, firstText(lines)) : undefined;
      if (typeof extra === 'string')
        throw failure(
          `printed more lines than the ${requests.length} it was asked for: ${quote(extra)}. Send all else to standard error.`,
        );
      yield parseAnswer(line.value);
    }
    await within(Math.min(timeoutMs, TIDYING_MS), ended);
  } finally {
    process.off('exit', stop);
    signal?.removeEventListener('abort', stop);
    stop();
  }
}

function start(command: string): ChildProcessWithoutNullStreams {
  if (process.platform === 'win32') return spawn(command, { shell: true });
  // Node's pipes are sockets, which cannot be opened as /dev/stdin. `cat` gives the command a real one.
  // In a group of its own, so that the shell's children can be ended with it.
  return spawn('/bin/sh', ['-c', 'cat | /bin/sh -c "$0"', command], { detached: true });
}

function end(child: ChildProcessWithoutNullStreams): void {
  try {
    if (child.pid !== undefined)
      process.kill(process.platform === 'win32' ? child.pid : -child.pid, 'SIGKILL');
  } catch {
    // It has gone already.
  }
  for (const stream of child.stdio) stream?.destroy();
}

async function firstText(lines: AsyncIterable<string>): Promise<string | undefined> {
  for await (const line of lines) if (line.trim() !== '') return line;
  return undefined;
}

/** Unlike readline, it refuses a line with no end. */
async function* linesOf(stream: Readable): AsyncGenerator<string> {
  let rest = '';
  for await (const text of stream.setEncoding('utf8')) {
    const lines: string[] = text.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
    if (rest.length > LONGEST_ANSWER_BYTES)
      throw new SentinelError(
        'limit',
        `${NAME} printed a line of over ${LONGEST_ANSWER_BYTES / 2 ** 20} MB. End each answer with a newline.`,
      );
  }
  if (rest !== '') yield rest;
}
