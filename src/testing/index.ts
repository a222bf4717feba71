/** `stream-sentinel/testing`: the real checker and gate under a clock that a test moves. */
export type * from '../core/events.ts';
export type { ExpectedVerdict } from './expectations.ts';
export type { Row } from './feed.ts';
export { startKafka, type TestKafka } from './kafka.ts';
export { type FeedOptions, openTestBed, type TestBed, type TestBedOptions, type Time } from './test-bed.ts';
