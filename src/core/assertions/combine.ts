/** Several assertions judged as one. */
import type { Check, Finding } from '../checks/check.ts';
import { SEVERITIES, type Severity } from '../events.ts';
import { fires } from '../evidence/evidence.ts';
import { outcomeIf } from './limits.ts';

/** Its severity is the worst among the members that fail, unless one is given. */
export function combine(
  how: 'all' | 'any',
  members: readonly Check[],
  given?: Severity,
): Check<unknown[], unknown[] | null> {
  const columns = [...new Set(members.flatMap(({ column }) => column ?? []))];
  return {
    name: `combine.${how}`,
    column: columns.join(',') || undefined,
    identity: JSON.stringify(members.map(({ name, column, identity }) => [name, column, identity])),
    referenceDays: Math.max(...members.map(({ referenceDays = 0 }) => referenceDays)) || undefined,
    summary: {
      create: () => members.map(({ summary }) => summary.create()),
      add(summaries, selection) {
        for (const [at, { summary }] of members.entries()) summary.add(summaries[at], selection);
      },
      merge(into, other) {
        for (const [at, { summary }] of members.entries()) summary.merge(into[at], other[at]);
      },
    },
    createState() {
      const states = members.map((member) => member.createState());
      return states.every((state) => state === null) ? null : states;
    },
    accept: (states) => members.filter((member, at) => member.accept?.(states?.[at] ?? null)).length > 0,
    judge(states, summaries, window): Finding {
      const findings = members.map((member, at) => member.judge(states?.[at] ?? null, summaries[at], window));
      const failed = findings.filter(({ outcome }) => fires(outcome));
      const held = findings.filter(({ outcome }) => outcome === 'ok').length;
      const needed = how === 'all' ? members.length : 1;
      const isDecided = held >= needed || members.length - failed.length < needed;
      const graded = failed.length > 0 ? failed : findings;
      const parts = findings.map(({ outcome, reason }, at) => {
        const { name, column } = members[at];
        const verb = outcome === 'ok' ? 'holds' : fires(outcome) ? 'fails' : 'is unknown';
        return `${name}${column ? ` (${column})` : ''} ${verb}: ${reason}`;
      });
      return {
        count: failed.length,
        value: isDecided ? held : null,
        reference: needed,
        outcome: isDecided ? outcomeIf(held >= needed) : 'unknown',
        severity: given ?? SEVERITIES.findLast((each) => graded.some(({ severity }) => severity === each)),
        reason: parts.join('; '),
      };
    },
  };
}
