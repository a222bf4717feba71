import { INDENT, type Style, toWidth, widest, wrap } from './text.ts';

export interface Column {
  readonly title: string;
  readonly align?: 'right';
  /** Holds names of any length, and gives way when the line is too long. */
  readonly shrinks?: true;
}

export interface Row {
  readonly cells: readonly string[];
  /** Prose, wrapped beside the cells when there is room and under them when there is not. */
  readonly note?: string;
}

const GAP = '  ';
const MIN_SHRUNK_WIDTH = 6;
const MIN_NOTE_WIDTH = 48;

export function renderGrid(style: Style, columns: readonly Column[], rows: readonly Row[]): string[] {
  const widths = columns.map(({ title }, at) => widest([title, ...rows.map(({ cells }) => cells[at])]));
  const used = () => INDENT.length + widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length);
  while (used() > style.width) {
    const shrinkable = widths.map((width, at) => (columns[at].shrinks ? width : 0));
    const longest = Math.max(...shrinkable);
    if (longest <= MIN_SHRUNK_WIDTH) break;
    widths[shrinkable.indexOf(longest)]--;
  }
  const line = (cells: readonly string[]) =>
    INDENT + cells.map((cell, at) => toWidth(cell, widths[at], columns[at].align)).join(GAP);
  const noteAt = used() + GAP.length;

  const lines = [style.colors.dim(line(columns.map(({ title }) => title)).trimEnd())];
  for (const { cells, note } of rows) {
    if (note && style.width - noteAt >= MIN_NOTE_WIDTH) {
      const [first, ...rest] = wrap(note, style.width - noteAt);
      lines.push(line(cells) + GAP + first, ...rest.map((text) => ' '.repeat(noteAt) + text));
    } else {
      lines.push(line(cells).trimEnd());
      if (note) lines.push(...style.paragraph(style.colors.dim(note), INDENT.repeat(3)));
    }
  }
  return lines;
}
