import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

export const TARGETS = ['batches', 'avro'];

const CHILD = fileURLToPath(new URL('child.ts', import.meta.url));
const HEAP_MIB = 256;
/** The codecs allocate outside the heap. Linux enforces this; elsewhere the peak is compared with it. */
const MEMORY_MIB = 1024;
const STALL_MS = 60_000;

/** Case n has the seed `seed + n`. Rejects with the command that repeats the first failure. */
export async function fuzz({ target, seed, cases = Number.MAX_SAFE_INTEGER, seconds }) {
  const job = JSON.stringify({ target, seed, cases, seconds });
  const node = [process.execPath, `--max-old-space-size=${HEAP_MIB}`, '--import', 'tsx', CHILD, job];
  const capped = ['sh', '-c', `ulimit -d ${MEMORY_MIB * 1024} && exec "$@"`, 'sh', ...node];
  const [file, ...args] = process.platform === 'linux' ? capped : node;
  const child = spawn(file, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  const stall = setTimeout(() => child.kill('SIGKILL'), STALL_MS);
  let last = { done: 0, counts: {}, peakMiB: 0 };
  createInterface({ input: child.stdout }).on('line', (line) => {
    last = JSON.parse(line);
    stall.refresh();
  });
  const [status, signal] = await once(child, 'close');
  clearTimeout(stall);
  if (status !== 0) {
    const again = `npm run fuzz -- --target ${target} --seed ${seed + last.done} --cases 1`;
    throw new Error(
      `${target} ${child.killed ? 'hung' : `ended with ${signal ?? status}`}. To repeat: ${again}`,
    );
  }
  if (last.peakMiB > MEMORY_MIB)
    throw new Error(`${target} took ${last.peakMiB} MiB, starting from seed ${seed}.`);
  return last;
}
