/** Lays a card under a table's own settings, before any table is built. */
import type { Path } from '../checks/check.ts';
import type { Problem } from '../contract/problems.ts';
import type { ContractSettings, TableSettings } from '../contract/schema.ts';
import type { Severity } from '../events.ts';
import { mayTake, type Policy } from '../policy/actions.ts';
import { formatDuration } from '../time/duration.ts';
import { DAY_MS } from '../time/zone.ts';
import { isMeasure, type Threshold } from './card.ts';
import { rebind } from './rebind.ts';
import { cardProblems, type ResolvedCard, resolveCard } from './resolve.ts';

const MOST_STEPS = 60;
const DEFAULT_WEIGHT = 0.5;

export interface CardAssertion {
  /** Its name under `thresholds`. */
  readonly key: string;
  /** With the table's columns in place of the card's. */
  readonly that: string;
  readonly severity?: Severity;
  /** Marks it among the table's `assert`, where RELAX and FK look for it. */
  readonly ofCard: true;
}

export interface AppliedCard {
  readonly card: ResolvedCard;
  readonly policy: Policy;
  readonly assertions: readonly CardAssertion[];
  /** How many of the table's windows make the card's. */
  readonly steps: number;
}

/** Changes the tables' settings in place. */
export function applyCards(contract: ContractSettings, problems: Problem[]): Map<string, AppliedCard> {
  problems.push(...cardProblems(contract.cards));
  const applied = new Map<string, AppliedCard>();
  for (const [name, table] of Object.entries(contract.tables)) {
    const at = ['tables', name, 'card'];
    const card =
      table.card && resolveCard(table.card, table.card.extends ?? name, at, contract.cards, problems);
    if (!card) continue;
    const policy = policyOf(card);
    const columns = new Map(Object.entries({ ...(table.key && { pk: table.key }), ...table.bind }));
    const assertions = [...card.thresholds].flatMap(([key, given]): CardAssertion[] => {
      const { that, severity } = given as Threshold;
      return isMeasure(key) || !that ? [] : [{ key, that: rebind(that, columns), severity, ofCard: true }];
    });
    table.assert = [...table.assert, ...assertions];
    if (card.clearAfter) table.clearAfter ??= card.clearAfter === 'never' ? Infinity : card.clearAfter;
    if (!table.static && mayTake(policy, 'tag', 'quarantine', 'halt', 'halt_partition'))
      table.gate ??= contract.gate ?? true;
    applied.set(name, {
      card,
      policy,
      assertions,
      steps: table.static ? 1 : takeWindow(card, table, at, problems),
    });
    for (const topic of policy.auditTopics.filter((each) => isTaken(contract, each)))
      problems.push({
        at,
        message: `copies audit entries to "${topic}", which has another use. Name a topic of its own.`,
      });
  }
  return applied;
}

function policyOf({ name, actions = {}, weight = DEFAULT_WEIGHT, audit = [] }: ResolvedCard): Policy {
  const auditTopics = [...new Set(audit)].flatMap((channel) => /^topic:(.*)/.exec(channel)?.[1] ?? []);
  return { card: name, actions, weight, keepsReplay: audit.includes('replay'), auditTopics };
}

function isTaken({ name, topics, tables }: ContractSettings, topic: string): boolean {
  const inputs = Object.entries(tables).map(([table, given]) => given.topic ?? table);
  const gated = inputs.flatMap((input) => [`${input}.clean`, `${input}.quarantine`]);
  return topic.startsWith(`${name}.`) || [...Object.values(topics), ...inputs, ...gated].includes(topic);
}

/** The table's window is the card's step. */
function takeWindow(
  { window, step = window }: ResolvedCard,
  table: TableSettings,
  at: Path,
  problems: Problem[],
): number {
  const refuse = (message: string): number => {
    problems.push({ at, message });
    return 1;
  };
  if (step === undefined) return 1;
  if (window === undefined) return refuse('has a step and no window. Add the window that it rolls over.');
  if (step === 0 || (step > DAY_MS && step % DAY_MS !== 0))
    return refuse('needs a window or step under a day, or of whole days.');
  if (step > window) return refuse('has a step that is longer than its window. Shorten it.');
  table.window ??= { ms: step };
  if (step === window || !('ms' in table.window) || table.window.ms >= window) return 1;
  const steps = window / table.window.ms;
  if (Number.isInteger(steps) && steps <= MOST_STEPS) return steps;
  const [span, each] = [window, table.window.ms].map(formatDuration);
  return refuse(
    `cannot roll ${span} in steps of ${each}. Choose a step that goes into it evenly, at most ${MOST_STEPS} times.`,
  );
}
