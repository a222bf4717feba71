import { setTimeout as delay } from 'node:timers/promises';

const PATIENCE_MS = 120_000;

/** `what` completes "Gave up waiting for ...". */
export async function until<Result>(
  what: string,
  probe: () => Result | Promise<Result>,
  everyMs = 200,
): Promise<NonNullable<Result>> {
  for (const deadlineMs = Date.now() + PATIENCE_MS; Date.now() < deadlineMs; await delay(everyMs)) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
