/** Finds a CSV file's delimiter and header among its first lines. */
import Papa from 'papaparse';
import { SentinelError } from '../../core/errors.ts';
import { isComment, startsWithUnits, usualWidth } from './csv-trimmings.ts';
import { type FileOptions, fileError, foldName } from './source.ts';

const DELIMITERS = [',', ';', '\t', '|'];
/** A header is not looked for below this many rows that are as full as the table's own. */
const FULL_TITLE_ROWS = 8;

export interface CsvHeader {
  readonly delimiter: string;
  /** The line on which it starts. */
  readonly line: number;
  readonly names: readonly string[];
}

export interface CsvLayout extends CsvHeader {
  /** The cells in a row, counting empty ones at its end. */
  readonly width: number;
  /** The line of a row of units, if there is one. */
  readonly unitsLine?: number;
}

interface Candidate extends CsvHeader {
  /** The first rows that are not blank, those above the header too. */
  readonly rows: readonly { line: number; names: string[] }[];
  /** Compared from the left; the largest wins. */
  readonly merit: readonly number[];
}

export function findHeader(path: string, head: readonly string[], options: FileOptions): CsvLayout {
  const declared = /^"?sep=(.)"?[,;\t]*$/i.exec(head[0])?.[1];
  const given = options.delimiter === '\\t' ? '\t' : (options.delimiter ?? declared);
  if (given !== undefined && !/^[^"\r\n]+$/.test(given)) {
    const problem = `file.delimiter cannot be ${JSON.stringify(given)}. Use a character such as ";".`;
    throw new SentinelError('file', `${path}: ${problem}`);
  }
  const text = (declared ? ['', ...head.slice(1)] : head).join('\n');
  const wanted = new Set(options.wanted.map(foldName));
  const bestWith = (delimiters: readonly string[]): Candidate | undefined =>
    delimiters
      .flatMap((delimiter) => candidates(text, delimiter, wanted))
      .sort((a, b) => b.merit.map((merit, at) => merit - a.merit[at]).find(Boolean) ?? 0)[0];
  // A delimiter that the text lacks makes one column, and so cannot beat one that finds two of the contract's.
  const likely = bestWith(given ? [given] : DELIMITERS.filter((delimiter) => text.includes(delimiter)));
  const best = given || (likely && likely.merit[0] > 1) ? likely : bestWith(DELIMITERS);
  if (!best) throw new SentinelError('file', `${path} has no header row. Add one that names the columns.`);
  const { delimiter, line, names } = best;
  const below = best.rows.filter((row) => row.line > line && !isComment(row.names[0], row.names.length));
  const cells = below.map((row) => row.names);
  const width = usualWidth(names, cells);
  return { delimiter, line, names, width, unitsLine: startsWithUnits(cells) ? below[0].line : undefined };
}

function candidates(text: string, delimiter: string, wanted: ReadonlySet<string>): Candidate[] {
  let line = 1;
  const hasQuotes = text.includes('"');
  const rows = Papa.parse<string[]>(text, { delimiter, newline: '\n' })
    .data.map((names) => {
      const row = { line, names };
      line += hasQuotes ? names.join('').split('\n').length : 1;
      return row;
    })
    .filter((row) => row.names.some((name) => name.trim()));
  const rowsOfWidth = new Map<number, number>();
  for (const { names } of rows) rowsOfWidth.set(names.length, (rowsOfWidth.get(names.length) ?? 0) + 1);

  const found: Candidate[] = [];
  let fullRows = 0;
  for (const { line, names } of rows) {
    const filled = names.filter((name) => name.trim()).length;
    const matches = new Set(names.map((name) => foldName(unpad(name))).filter((name) => wanted.has(name)))
      .size;
    const alike = rowsOfWidth.get(names.length) ?? 0;
    const isFull = alike * 2 >= rows.length && filled * 2 > names.length;
    const fit = isFull ? (names.length > 1 ? 2 : 1) : 0;
    found.push({ delimiter, line, names, rows, merit: [matches, fit, -line, alike, names.length] });
    const isUnbeatable = fit === 2 && matches === wanted.size;
    if (isUnbeatable || (isFull && ++fullRows > FULL_TITLE_ROWS)) break;
  }
  return found;
}

/** In `a, "b"` the space hides the quotes from a CSV parser. */
function unpad(name: string): string {
  return name.replace(/^\s+"(.*)"\s*$/, '$1').trim();
}

/** One distinct name per cell, in the contract's spelling where it has one. */
export function nameColumns(path: string, header: CsvHeader, wanted: readonly string[]): string[] {
  const written = header.names.map(unpad);
  const names = [...written];
  for (const column of wanted) {
    const exact = written.includes(column);
    const places = written.flatMap((name, at) =>
      (exact ? name === column : foldName(name) === foldName(column)) ? [at] : [],
    );
    if (places.length > 1) {
      const cells = places.map((at) => at + 1).join(' and ');
      throw fileError({ path }, header.line, `columns ${cells} are both named "${column}". Rename one.`);
    }
    if (places.length === 1 && (exact || !wanted.includes(names[places[0]]))) names[places[0]] = column;
  }
  const taken = new Set<string>();
  return names.map((name, at) => {
    const distinct = name === '' || taken.has(name) ? `${name || 'column'}_${at + 1}` : name;
    taken.add(distinct);
    return distinct;
  });
}
