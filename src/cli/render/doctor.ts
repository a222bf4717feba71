/** The view of `doctor`. */
import { counted } from '../../core/checks/wording.ts';
import type { DoctorReport } from '../../jobs/doctor.ts';
import { type Diagnosis, STEPS } from '../../jobs/doctor-findings.ts';
import { clean, joinSections, type RenderOptions, Style, toWidth, widest } from './text.ts';

const MARKS = { ok: 'ok', warn: 'WARN', fail: 'FAIL', skipped: '-' };
const COLORS = { ok: 'green', warn: 'yellow', fail: 'red', skipped: 'dim' } as const;

export function renderDoctor({ diagnoses }: DoctorReport, options: RenderOptions): string {
  const style = new Style(options);
  const [markWidth, stepWidth] = [widest(Object.values(MARKS)) + 2, widest(STEPS) + 2];
  const indent = ' '.repeat(markWidth + stepWidth);
  const lines = diagnoses.flatMap(({ step, table, outcome, message, commands }) => {
    const [first, ...rest] = `${table ? `${table}: ` : ''}${message}`
      .split('\n')
      .flatMap((line) => style.paragraph(clean(line), indent));
    const label =
      style.colors[COLORS[outcome]](toWidth(MARKS[outcome], markWidth)) + toWidth(step, stepWidth);
    // Commands are not wrapped, so that they can be pasted.
    return [label + first.slice(indent.length), ...rest, ...commands.map((each) => indent + clean(each))];
  });
  const count = (outcome: Diagnosis['outcome']) =>
    diagnoses.filter((each) => each.outcome === outcome).length;
  const failures = count('fail') > 0 ? `${counted(count('fail'), 'problem')} to fix` : 'Nothing failed';
  const warnings = count('warn') > 0 ? `; ${counted(count('warn'), 'warning')}` : '';
  return joinSections([lines, [style.heading(`${failures}${warnings}.`)]]);
}
