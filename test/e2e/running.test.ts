import { describe } from 'vitest';
import { testRunningOn } from './running.ts';

// Mostly they wait, for a clock or a session's end.
describe.concurrent('on the embedded log', () => testRunningOn(undefined));
