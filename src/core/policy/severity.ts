import { type CheckResult, type Outcome, SEVERITIES, type Severity } from '../events.ts';

type Graded = Pick<CheckResult, 'outcome' | 'severity'>;

/** The outcome of a check that fails at a severity. */
export function outcomeAt(severity: Severity): Outcome {
  return severity === 'S2' || severity === 'S3' ? 'critical' : 'warn';
}

/** Undefined unless it fired. A check that declares no severity warns at S1 and is critical at S2. */
export function severityOf({ outcome, severity }: Graded): Severity | undefined {
  if (outcome === 'warn') return severity ?? 'S1';
  return outcome === 'critical' ? (severity ?? 'S2') : undefined;
}

export function worstSeverity(results: readonly Graded[]): Severity | undefined {
  return SEVERITIES.findLast((severity) => results.some((result) => severityOf(result) === severity));
}

export function warns(results: readonly Graded[]): boolean {
  return results.some((result) => severityOf(result) === 'S1');
}
