/** Prints results as Markdown tables, a row at a time, ready to paste into docs/performance.md. */

/** With --json, standard output is kept for the line of ratios. */
export const print = process.argv.includes('--json') ? console.error : console.log;

const NAME_WIDTH = 40;
const CELL_WIDTH = 10;
let shown = '';

/** Starts a new table whenever the columns differ from the last row's. */
export function printRow(name: string, cells: Readonly<Record<string, string>>, note = ''): void {
  const columns = Object.keys(cells);
  const line = (first: string, rest: readonly string[], last: string): string => {
    const padded = rest.map((cell, at) => cell.padStart(Math.max(CELL_WIDTH, columns[at].length)));
    return `| ${[first.padEnd(NAME_WIDTH), ...padded, last].join(' | ')} |`;
  };
  if (columns.join() !== shown) {
    shown = columns.join();
    print(`\n${line('', columns, 'Note')}\n|---|${'---:|'.repeat(columns.length)}---|`);
  }
  print(line(name, Object.values(cells), note));
}

export function printHeading(text: string): void {
  shown = '';
  print(`\n### ${text}`);
}

export const whole = (value: number): string => Math.round(value).toLocaleString('en');
export const percent = (share: number): string => `${(100 * share).toFixed(0)}%`;
