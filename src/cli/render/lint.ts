import { counted } from '../../core/checks/wording.ts';
import type { LintFinding } from '../../core/lint/rule.ts';
import type { LintResult } from '../../jobs/lint.ts';
import { checkName } from './format.ts';
import { clean, INDENT, joinSections, type RenderOptions, Style } from './text.ts';

const HEADINGS: Record<LintFinding['kind'], string> = {
  'never-fires': 'Can never fire',
  'always-red': 'Always red',
  'not-enforced': 'Not enforced',
  blind: 'Can never fire on part of what it seems to guard',
};

export function renderLintFindings(findings: readonly LintFinding[], options: RenderOptions): string {
  const style = new Style(options);
  const entry = (finding: LintFinding): string[] => [
    ...style.paragraph(`${finding.table} ${checkName(finding)}  ${style.colors.dim(clean(finding.where))}`),
    ...style.paragraph(clean(finding.message), INDENT.repeat(2)),
  ];
  return joinSections(
    Object.entries(HEADINGS).map(([kind, title]) => {
      const lines = findings.filter((finding) => finding.kind === kind).flatMap(entry);
      return lines.length > 0 ? [style.heading(title), ...lines] : [];
    }),
  );
}

export function renderLint({ findings, checks, judged }: LintResult, options: RenderOptions): string[] {
  const found = findings.length === 0 ? 'nothing found' : counted(findings.length, 'finding');
  const more = judged.length === 0 ? ' History shows more: name files as TABLE=PATH, or add --history.' : '';
  return [renderLintFindings(findings, options), `${counted(checks, 'check')} examined, ${found}.${more}`];
}
