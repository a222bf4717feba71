import { counted } from '../../core/checks/wording.ts';
import type { Notice, QuarantineEvent, SentinelEvent } from '../../core/events.ts';
import { FeverChart } from './fever-chart.ts';
import { Findings } from './findings.ts';
import { formatCount, formatOffsets } from './format.ts';
import { clean, INDENT, joinSections, type RenderOptions, Style } from './text.ts';

const EXAMPLES_PER_TABLE = 5;
const SHOWN_NOTICES = 20;

/** The readable account of a finished job. Its memory grows with the contract, not with the verdicts. */
export class Report {
  private readonly findings = new Findings();
  private readonly chart = new FeverChart();
  private readonly undecodable = new Map<string, { count: number; examples: string[] }>();
  private readonly notices: Notice[] = [];
  private noticeCount = 0;

  add(event: SentinelEvent): void {
    switch (event.type) {
      case 'verdict':
        this.findings.addVerdict(event);
        this.chart.add(event);
        if (event.undecodable > 0) {
          const faults = this.faultsOf(event.table);
          faults.count = event.undecodable + (event.static ? 0 : faults.count);
        }
        break;
      case 'alert':
        this.findings.addAlert(event);
        break;
      case 'quarantine':
        if (event.action === 'undecodable') this.addExamples(event);
        break;
      case 'notice':
        if (++this.noticeCount <= SHOWN_NOTICES) this.notices.push(event);
    }
  }

  /** Has no final newline. */
  render(options: RenderOptions): string {
    const style = new Style(options);
    const fired = this.findings.renderFired(style);
    const quiet = this.chart.empty ? 'No window was judged.' : 'Nothing fired.';
    return joinSections([
      fired.length > 0 ? fired : [style.heading(quiet)],
      this.findings.renderUnknown(style),
      this.renderUndecodable(style),
      this.renderNotices(style),
      this.chart.render(style),
      this.chart.renderStatic(style),
    ]);
  }

  private faultsOf(table: string): { count: number; examples: string[] } {
    const faults = this.undecodable.get(table) ?? { count: 0, examples: [] };
    this.undecodable.set(table, faults);
    return faults;
  }

  private addExamples({ table, records, offsets, reason }: QuarantineEvent): void {
    const { examples } = this.faultsOf(table);
    const lines = records?.length
      ? records.map((it) => `${formatOffsets([{ ...it, from: it.offset, to: it.offset }])}: ${it.reason}`)
      : [`${formatOffsets(offsets)}: ${reason}`];
    for (const line of lines.map(clean)) {
      if (examples.length < EXAMPLES_PER_TABLE && !examples.includes(line)) examples.push(line);
    }
  }

  private renderUndecodable(style: Style): string[] {
    if (this.undecodable.size === 0) return [];
    const lines = [
      style.heading('Undecodable records', 'for files, a partition is a file and an offset is a line'),
    ];
    for (const [table, { count, examples }] of this.undecodable) {
      const some = examples.length > 0 && count > examples.length ? ', among them' : '';
      lines.push(...style.paragraph(`${clean(table)}: ${counted(count, 'record')}${some}`));
      for (const example of examples) lines.push(...style.paragraph(example, INDENT.repeat(2)));
    }
    return lines;
  }

  private renderNotices(style: Style): string[] {
    if (this.noticeCount === 0) return [];
    const lines = this.notices.map(({ table, message }) => clean(`${table}: ${message}`));
    if (this.noticeCount > lines.length)
      lines.push(`… and ${formatCount(this.noticeCount - lines.length)} more.`);
    return [style.heading('Notices'), ...lines.flatMap((line) => style.paragraph(line))];
  }
}
