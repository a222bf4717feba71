/** Runs a module in a worker thread, and hears what it posts. */
import { on } from 'node:events';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { parentPort, type ResourceLimits, Worker } from 'node:worker_threads';
import { type ErrorCode, SentinelError } from '../core/errors.ts';

type Envelope<Message> =
  { message: Message } | { refusal: { code: ErrorCode; text: string } } | { isDone: true };

const IS_SOURCE = import.meta.url.endsWith('.ts');

/** A thread inherits no loader, so from the sources it registers its own. */
function entryOf(source: string): URL {
  const root = pathToFileURL(createRequire(import.meta.url).resolve('stream-sentinel/package.json'));
  if (!IS_SOURCE) return new URL(`dist/${source.replace(/\.ts$/, '.js')}`, root);
  const module = new URL(source, root);
  const loader = JSON.stringify(import.meta.resolve('tsx/esm/api'));
  const code = `(await import(${loader})).register(); await import(${JSON.stringify(module)});`;
  return new URL(`data:text/javascript,${encodeURIComponent(code)}`);
}

/** `module` is the source file's path in the package, which scripts/bundle.mjs must list. */
export function startThread(module: string, workerData: unknown, resourceLimits?: ResourceLimits): Worker {
  // The flags of a program that uses us as a library may not be valid for a thread.
  return new Worker(entryOf(module), { workerData, resourceLimits, execArgv: [] });
}

/** `module` calls `serve`. Leaving the loop early stops the thread. */
export async function* hearThread<Message>(module: string, workerData: unknown): AsyncGenerator<Message> {
  const worker = startThread(module, workerData);
  worker.once('exit', () => worker.emit('message', undefined));
  try {
    for await (const [posted] of on(worker, 'message')) {
      const envelope: Envelope<Message> | undefined = posted;
      if (!envelope) throw new Error('A worker thread stopped before its end.');
      if ('refusal' in envelope) throw new SentinelError(envelope.refusal.code, envelope.refusal.text);
      if ('isDone' in envelope) return;
      yield envelope.message;
    }
  } finally {
    await worker.terminate();
  }
}

export async function serve<Message>(
  work: (post: (message: Message) => void) => Promise<void>,
): Promise<void> {
  const send = (envelope: Envelope<Message>) => parentPort?.postMessage(envelope);
  try {
    await work((message) => send({ message }));
    send({ isDone: true });
  } catch (error) {
    if (!(error instanceof SentinelError)) throw error;
    send({ refusal: { code: error.code, text: error.message } });
  }
}
