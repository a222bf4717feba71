import type { Status, Verdict } from '../../core/events.ts';
import { formatDuration } from '../../core/time/duration.ts';
import { chooseScale, renderAxis } from './axis.ts';
import { formatTime } from './format.ts';
import { clean, INDENT, type Style, toWidth, widest } from './text.ts';
import { type StatusTime, Timeline } from './timeline.ts';

/**
 * A column takes the first mark whose status fills more than `over` of it. The bars rise by orders of
 * magnitude, so that in a column of a week one bad window, a bad hour or two and a bad day all differ.
 */
const MARKS: readonly { status: Status; over: number; glyph: string }[] = [
  { status: 'CRITICAL', over: 0.5, glyph: '█' },
  { status: 'CRITICAL', over: 0.1, glyph: '▅' },
  { status: 'CRITICAL', over: 0.01, glyph: '▃' },
  { status: 'CRITICAL', over: 0, glyph: '▁' },
  { status: 'QUARANTINED', over: 0, glyph: 'q' },
  { status: 'WARN', over: 0.1, glyph: 'W' },
  { status: 'WARN', over: 0, glyph: 'w' },
  { status: 'OK', over: 0, glyph: '·' },
];
const MAX_LABEL_WIDTH = 24;

/** Tables against time. */
export class FeverChart {
  private readonly timelines = new Map<string, Timeline>();
  private readonly staticTables = new Map<string, Status>();

  get empty(): boolean {
    return this.timelines.size + this.staticTables.size === 0;
  }

  add({ table, start, end, status, static: isStatic }: Verdict): void {
    if (isStatic) {
      this.staticTables.set(table, status);
      return;
    }
    const timeline = this.timelines.get(table) ?? new Timeline();
    this.timelines.set(table, timeline);
    timeline.add(Date.parse(start), Date.parse(end), status);
  }

  render(style: Style): string[] {
    if (this.timelines.size === 0) return [];
    const tables = [...this.timelines].sort(([a], [b]) => a.localeCompare(b, 'en'));
    const labelWidth = Math.min(widest(tables.map(([name]) => clean(name))), MAX_LABEL_WIDTH);
    const margin = (label: string) => `${INDENT}${toWidth(clean(label), labelWidth)}  `;
    const startMs = Math.min(...tables.map(([, timeline]) => timeline.startMs));
    const endMs = Math.max(...tables.map(([, timeline]) => timeline.endMs));
    const room = style.width - margin('').length;
    const scale = chooseScale(startMs, endMs, room);
    const span = `${formatTime(startMs)} to ${formatTime(endMs)} UTC`;
    return [
      style.heading('Fever chart', `${span}, ${formatDuration(scale.stepMs)} a column`),
      ...tables.map(([name, timeline]) => {
        const columns = timeline.columns(scale.fromMs, scale.stepMs, scale.count);
        return (margin(name) + columns.map((time) => markOf(style, time)).join('')).trimEnd();
      }),
      ...renderAxis(scale, room).map((line) => (margin('') + style.colors.dim(line)).trimEnd()),
      ...legend(style),
    ];
  }

  renderStatic(style: Style): string[] {
    if (this.staticTables.size === 0) return [];
    const tables = [...this.staticTables].map(([name, status]) => `${clean(name)} ${style.status(status)}`);
    return [style.heading('Static tables'), ...style.paragraph(tables.join(', '))];
  }
}

function markOf(style: Style, time: StatusTime): string {
  const total = time.OK + time.WARN + time.CRITICAL + time.QUARANTINED;
  const mark = MARKS.find(({ status, over }) => time[status] > over * total);
  return mark ? style.status(mark.status, mark.glyph) : ' ';
}

function legend(style: Style): string[] {
  const keys = (...statuses: Status[]) => {
    const marks = statuses.flatMap((status) => MARKS.filter((mark) => mark.status === status).reverse());
    const texts = marks.map(
      ({ status, glyph, over }) =>
        `${style.status(status, glyph)} ${over > 0 ? `in over ${100 * over}%` : status}`,
    );
    return `${INDENT}${texts.join('   ')} of a column`;
  };
  return [keys('OK', 'QUARANTINED', 'WARN'), keys('CRITICAL')];
}
