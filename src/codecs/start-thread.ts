import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';

const IS_SOURCE = import.meta.url.endsWith('.ts');

/** A thread inherits no loader, so from the sources it registers its own. */
function entryOf(module: URL): URL {
  if (!IS_SOURCE) return new URL(module.href.replace(/\.ts$/, '.js'));
  const loader = JSON.stringify(pathToFileURL(createRequire(import.meta.url).resolve('tsx/esm/api')));
  const code = `(await import(${loader})).register(); await import(${JSON.stringify(module)});`;
  return new URL(`data:text/javascript,${encodeURIComponent(code)}`);
}

/** `module` is the source file. */
export function startThread(module: URL, workerData: unknown): Worker {
  // The flags of a program that uses us as a library may not be valid for a thread.
  return new Worker(entryOf(module), { workerData, execArgv: [] });
}
