import { stripVTControlCharacters } from 'node:util';
import picocolors from 'picocolors';
import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';
import type { Outcome, Status } from '../../core/events.ts';

export interface RenderOptions {
  /** In terminal columns. Less than 80 counts as 80. */
  readonly width: number;
  readonly color: boolean;
}

const MIN_WIDTH = 80;
export const PLAIN: RenderOptions = { width: MIN_WIDTH, color: false };
export const INDENT = '  ';
const STATUS_COLORS = { OK: 'green', WARN: 'yellow', CRITICAL: 'red', QUARANTINED: 'magenta' } as const;

/** The width and the colours of one rendering. */
export class Style {
  readonly width: number;
  readonly colors: ReturnType<typeof picocolors.createColors>;

  constructor({ width, color }: RenderOptions) {
    this.width = width > MIN_WIDTH ? Math.floor(width) : MIN_WIDTH;
    this.colors = picocolors.createColors(color);
  }

  status(status: Status, text: string = status): string {
    return this.colors[STATUS_COLORS[status]](text);
  }

  outcome(outcome: Outcome): string {
    return this.status(outcome === 'critical' ? 'CRITICAL' : 'WARN');
  }

  heading(title: string, note?: string): string {
    const text = this.colors.bold(title) + (note ? `  ${this.colors.dim(note)}` : '');
    return wrap(text, this.width).join('\n');
  }

  paragraph(text: string, indent = INDENT): string[] {
    return wrap(text, this.width - indent.length).map((line) => indent + line);
  }
}

/** Text from a feed or a contract must not move the cursor, set colours or reorder the line. */
export function clean(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/[\t\n\r\p{Zl}\p{Zp}]+/gu, ' ')
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, '');
}

export function wrap(text: string, width: number): string[] {
  return wrapAnsi(text, width, { hard: true }).split('\n');
}

export function truncate(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  return `${wrapAnsi(text, width - 1, { hard: true, wordWrap: false, trim: false }).split('\n')[0]}…`;
}

/** Exactly `width` columns. */
export function toWidth(text: string, width: number, align: 'left' | 'right' = 'left'): string {
  const shown = truncate(text, width);
  const padding = ' '.repeat(Math.max(width - stringWidth(shown), 0));
  return align === 'left' ? shown + padding : padding + shown;
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((width, text) => Math.max(width, stringWidth(text)), 0);
}

/** Sections with a blank line between them. The result has no final newline. */
export function joinSections(sections: readonly (readonly string[])[]): string {
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}
