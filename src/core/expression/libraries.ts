/** Loaded on first use, so that a contract with no expression or pattern starts no slower. Both are pure. */
import { createRequire } from 'node:module';

const load = createRequire(import.meta.url);

export const cel = (): typeof import('@marcbachmann/cel-js') => load('@marcbachmann/cel-js');
export const re2 = (): typeof import('re2js') => load('re2js');
