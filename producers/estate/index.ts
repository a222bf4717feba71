/** A seeded estate of four tables with injected incidents, and the scorer that marks the checker on it. */
export { createEstate, type Estate } from './estate.ts';
export type { Tick } from './outbox.ts';
export type { Scorecard, ScoredIncident } from './scorecard.ts';
export { Scorer } from './scorer.ts';
export { DEFAULT_PROBABILITIES, type EstateOptions, INCIDENT_KINDS, type IncidentKind } from './settings.ts';
