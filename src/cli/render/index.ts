export { renderDoctor } from './doctor.ts';
export { renderEvent } from './event.ts';
export { renderRelease, renderStatus } from './operations.ts';
export { ProgressLine } from './progress-line.ts';
export { Report } from './report.ts';
export { renderCleanReader, renderDifferences, renderProduced, renderReplay } from './results.ts';
export { renderScorecard } from './scorecard.ts';
export { renderSummary } from './summary.ts';
export type { RenderOptions } from './text.ts';
