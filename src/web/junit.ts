/** JUnit XML for CI: a suite for each table and a case for each check, which fails if it was ever CRITICAL. */

import { counted } from '../core/checks/wording.ts';
import type { Outcome, Verdict } from '../core/events.ts';
import { escapeMarkup } from './markup.ts';
import { distinctTitles } from './wording.ts';

const QUOTED_WINDOWS = 10;

/** By outcome: how many windows had it, and the first few. */
type Case = Record<Outcome, { windows: number; quoted: string[] }>;

export class Junit {
  /** The contract's, once it has been loaded. */
  name = 'sentinel';
  private readonly tables = new Map<string, Map<string, Case>>();

  add({ table, start, checks, static: isStatic }: Verdict): void {
    const cases = this.tables.get(table) ?? new Map<string, Case>();
    this.tables.set(table, cases);
    for (const [result, key] of distinctTitles(checks)) {
      const known = cases.get(key) ?? { ok: none(), warn: none(), critical: none(), unknown: none() };
      cases.set(key, known);
      const seen = known[result.outcome];
      if (seen.windows++ < QUOTED_WINDOWS)
        seen.quoted.push(`${isStatic ? '' : `${start}: `}${result.reason}`);
    }
  }

  /** `fault` is why the command could not finish. CI must not take the checks before it for a pass. */
  render(fault?: string): string {
    const suites = [...this.tables].map(([table, cases]) => {
      const classname = `${this.name}.${table}`;
      const lines = [...cases].map(([name, each]) => element('testcase', { classname, name }, bodyOf(each)));
      return element('testsuite', { name: table, ...totalsOf([...cases.values()]) }, indented(lines));
    });
    const totals = totalsOf([...this.tables.values()].flatMap((cases) => [...cases.values()]));
    if (fault !== undefined) {
      const error = element('error', { message: fault }, escapeMarkup(fault));
      const line = element('testcase', { classname: this.name, name: 'sentinel check' }, error);
      suites.push(element('testsuite', { name: this.name, ...totalsOf([], 1) }, indented([line])));
      Object.assign(totals, { tests: totals.tests + 1, errors: 1 });
    }
    const root = element('testsuites', { name: this.name, ...totals }, indented(suites));
    return `<?xml version="1.0" encoding="UTF-8"?>\n${root}\n`;
  }
}

function none(): Case[Outcome] {
  return { windows: 0, quoted: [] };
}

function isSkipped({ ok, warn, critical }: Case): boolean {
  return ok.windows + warn.windows + critical.windows === 0;
}

function totalsOf(cases: readonly Case[], errors = 0) {
  const failures = cases.filter(({ critical }) => critical.windows > 0).length;
  return { tests: cases.length + errors, failures, errors, skipped: cases.filter(isSkipped).length };
}

function bodyOf(each: Case): string {
  const { critical, warn, unknown } = each;
  if (isSkipped(each)) return element('skipped', { message: unknown.quoted[0] });
  const windows = Object.values(each).reduce((sum, seen) => sum + seen.windows, 0);
  const headline = (word: string, seen: Case[Outcome]): string =>
    `${word} in ${seen.windows} of ${counted(windows, 'window')}`;
  const text = (word: string, seen: Case[Outcome]): string =>
    escapeMarkup([headline(word, seen), ...seen.quoted].join('\n'));
  const message = `${headline('CRITICAL', critical)}. ${critical.quoted[0]}`;
  return [
    critical.windows > 0 ? element('failure', { type: 'CRITICAL', message }, text('CRITICAL', critical)) : '',
    warn.windows > 0 ? element('system-out', {}, text('WARN', warn)) : '',
  ].join('');
}

function element(name: string, attributes: Record<string, string | number>, body = ''): string {
  const written = Object.entries(attributes).map(
    ([key, value]) => ` ${key}="${escapeMarkup(String(value))}"`,
  );
  return `<${name}${written.join('')}${body ? `>${body}</${name}>` : '/>'}`;
}

function indented(lines: readonly string[]): string {
  return `${`\n${lines.join('\n')}`.replaceAll('\n', '\n  ')}\n`;
}
