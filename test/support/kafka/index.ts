import { inject } from 'vitest';

/** The broker shared by all `*.kafka.test.ts` files, for `describe.skipIf(!brokers)`. Use unique names on it. */
export function kafkaBrokers(): string[] | undefined {
  return inject('kafkaBrokers');
}
