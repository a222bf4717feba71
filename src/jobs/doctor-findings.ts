import { SentinelError } from '../core/errors.ts';

/** In the order in which they run. */
export const STEPS = [
  'contract',
  'connect',
  'auth',
  'acls',
  'topics',
  'registry',
  'decode',
  'columns',
  'times',
  'retention',
] as const;

export interface Diagnosis {
  type: 'diagnosis';
  step: (typeof STEPS)[number];
  table?: string;
  /** `fail` stops a command or makes its verdicts wrong. `warn` costs something that the message names. */
  outcome: 'ok' | 'warn' | 'fail' | 'skipped';
  /** What was seen and, for `warn` and `fail`, what to do. */
  message: string;
  /** Shell commands that carry out the fix. */
  commands: string[];
}

export type Finding = Pick<Diagnosis, 'outcome' | 'message' | 'commands'>;

const finding =
  (outcome: Diagnosis['outcome']) =>
  (message: string, commands: string[] = []): Finding => ({ outcome, message, commands });

export const ok = finding('ok');
export const warn = finding('warn');
export const fail = finding('fail');
export const skipped = finding('skipped');

/** Our errors name their own fix. Any other is a fault of ours, and is thrown on. */
export function failureOf(error: unknown): Finding {
  if (error instanceof SentinelError) return fail(error.message);
  throw error;
}

export function orElse(problems: Finding[], fine: string): Finding[] {
  return problems.length > 0 ? problems : [ok(fine)];
}
