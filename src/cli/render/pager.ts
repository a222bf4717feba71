import { counted } from '../../core/checks/wording.ts';
import type { PagerResult, PagerTestResult } from '../../jobs/pager.ts';
import type { Digest } from '../../sinks/digest.ts';
import { digestSections, digestTitle } from '../../sinks/digest-text.ts';
import type { Delivery } from '../../sinks/lane.ts';
import type { Silence } from '../../sinks/silences.ts';
import { listed } from '../../sinks/story.ts';
import { formatTime } from './format.ts';
import { clean, INDENT, joinSections, type RenderOptions, Style, wrap } from './text.ts';

const HOLDS = {
  backfill: 'until the checker has caught up',
  silence: 'by a silence',
  maintenance: 'by a maintenance window',
  symptom: "on another's page",
};

/** Failures are in the log already. */
export function renderDelivery({ outcome, at, sink, state, incident, id }: Delivery): string | undefined {
  if (outcome !== 'sent') return undefined;
  return clean(`${formatTime(at)} UTC  ${sink}  ${state ?? 'digest'}  ${incident ?? id}`);
}

export function renderPager({ sinks, open, held, unreadable }: PagerResult, options: RenderOptions): string {
  const style = new Style(options);
  const lines = sinks.map(({ sink, sent, waiting, problem }) => {
    const left = waiting > 0 ? `, ${waiting} kept for the next run${problem ? `: ${problem}` : ''}` : '';
    return `${sink}: ${sent} sent${left}`;
  });
  for (const [hold, why] of Object.entries(HOLDS)) {
    const tables = held.filter((each) => each.hold === hold).map(({ table }) => table);
    if (tables.length > 0)
      lines.push(`${counted(tables.length, 'incident')} held ${why}: ${listed([...new Set(tables)])}`);
  }
  if (unreadable > 0) lines.push(`${counted(unreadable, 'alert')} could not be read. See the log.`);
  const heading = style.heading('Pager', `${counted(open, 'incident')} open`);
  return [heading, ...lines.flatMap((line) => style.paragraph(clean(line)))].join('\n');
}

export function renderPagerTest({ sinks, unrouted }: PagerTestResult, options: RenderOptions): string {
  const style = new Style(options);
  const lines = sinks.map(({ sink, problem, tables }) =>
    problem
      ? `${style.status('CRITICAL', 'FAILED')} ${clean(`${sink}: ${problem}`)}`
      : `${style.status('OK')} ${clean(sink)}: ${tables.length > 0 ? `pages for ${listed(tables)}` : 'gets the digest only'}`,
  );
  if (unrouted.length > 0) lines.push(`${style.status('WARN')} nobody is paged for ${listed(unrouted)}`);
  return [style.heading('Sinks'), ...lines.flatMap((line) => style.paragraph(line))].join('\n');
}

export function renderSilences(silences: readonly Silence[]): string {
  const lines = silences.map(({ id, table, check, from, to, who, why }) =>
    clean(
      `${id}  ${table}${check ? ` ${check}` : ''}  ${formatTime(from)} to ${formatTime(to)} UTC  ${who}: ${why}`,
    ),
  );
  return lines.join('\n') || 'No silence is in force.';
}

export function renderDigest(digest: Digest, options: RenderOptions): string {
  const style = new Style(options);
  const item = (line: string): string[] =>
    wrap(clean(line), style.width - 2 * INDENT.length).map(
      (part, at) => INDENT.repeat(at > 0 ? 2 : 1) + part,
    );
  return joinSections([
    [style.heading(digestTitle(digest))],
    ...digestSections(digest).map(({ heading, lines }) => [style.heading(heading), ...lines.flatMap(item)]),
  ]);
}
