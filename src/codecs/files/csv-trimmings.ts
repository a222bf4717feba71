/**
 * Lines that people put among a table's rows. Dropping a real row would hide a fault, so each rule is narrow,
 * and whatever it misses is counted as a bad row.
 */

/** Fewer rows than this do not show what a column holds. */
const TELLING_ROWS = 3;
const BRACKETED = /^(\(.*\)|\[.*\])$/;
const NULL_WORD = /^(n\/?a|nan|null|none|unknown|\?)$/i;
export const TOTALS_LABEL = /^(grand )?(totals?|sum):? *$/i;

const filledOf = (cells: readonly string[]): string[] => cells.map((cell) => cell.trim()).filter(Boolean);

/** For a line that is no whole row: a comment, or the fence of a Markdown block. */
export function isComment(line: string, cells: number): boolean {
  return /^(#[#\s]|\/\/\s|```)/.test(line) || (cells === 1 && line.startsWith('#'));
}

/** Whether the first of the rows gives units: all in brackets, or only words above columns of numbers. */
export function startsWithUnits([first = [], ...rest]: readonly (readonly string[])[]): boolean {
  const filled = filledOf(first);
  if (rest.length < TELLING_ROWS || filled.length === 0) return false;
  const isAboveNumbers = (at: number) => {
    const below = filledOf(rest.map((row) => row[at] ?? ''));
    return below.length >= TELLING_ROWS && below.every((cell) => /\d/.test(cell));
  };
  const isUnit = (cell: string, at: number) =>
    cell.trim() === '' ||
    (!/(^|[^a-z^])\d/i.test(cell) && !NULL_WORD.test(cell.trim()) && isAboveNumbers(at));
  const isSparse = filled.length < first.length && !filled.some((cell) => /\d/.test(cell));
  return first.every(isUnit) && (isSparse || filled.every((cell) => BRACKETED.test(cell)));
}

/** Whether a row, if it is the last, sums up the others: a word such as Total, then only numbers and gaps. */
export function isTotals([label, ...rest]: readonly string[]): boolean {
  const filled = filledOf(rest);
  return (
    TOTALS_LABEL.test(label) && filled.length < rest.length && !filled.some((cell) => /\p{L}/u.test(cell))
  );
}

/**
 * How many cells the rows have, where a writer ends them but not the header with a delimiter, or the other
 * way round. One such row among others is no habit: it may have a delimiter inside a cell.
 */
export function usualWidth(names: readonly string[], rows: readonly (readonly string[])[]): number {
  const [{ length } = names] = rows;
  if (length === names.length) return length;
  const surplus = (cells: readonly string[]) => filledOf(cells.slice(Math.min(length, names.length))).length;
  const alike = rows.filter((row) => row.length === length && surplus(row) === 0).length;
  return surplus(names) === 0 && alike >= 2 && alike >= rows.length * 0.9 ? length : names.length;
}
