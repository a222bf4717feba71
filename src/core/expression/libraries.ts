/** Loaded on first use, so that a contract with no expression, pattern or unit starts no slower. All are pure. */
import { createRequire } from 'node:module';

const load = createRequire(import.meta.url);

export const cel = (): typeof import('@marcbachmann/cel-js') => load('@marcbachmann/cel-js');
export const re2 = (): typeof import('re2js') => load('re2js');
export const quantities = (): typeof import('js-quantities') => load('js-quantities');
