import { counted } from '../core/checks/wording.ts';
import { unenforcedInWords } from '../core/odcs/wording.ts';
import { importOdcs } from '../jobs/import.ts';
import { clean, Style } from './render/text.ts';
import { Terminal } from './terminal.ts';

export async function importCommand(
  file: string,
  flags: { output: string; force?: boolean; json?: boolean },
): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  const style = new Style(terminal.style);
  const output = flags.output === '-' ? undefined : flags.output;
  await terminal.show(
    importOdcs({ ...flags, file, output }),
    ({ text, tables, checks, unenforced }) => {
      if (output === undefined) return [text.trimEnd()];
      const totals = `${counted(tables, 'table')}, ${counted(checks, 'check')}, ${counted(unenforced.length, 'rule')} not enforced`;
      const rules = unenforced.flatMap((rule) =>
        style.paragraph(clean(`${rule.table ? `${rule.table}: ` : ''}${unenforcedInWords(rule)}`)),
      );
      return [[style.heading(`Wrote ${clean(output)}`, totals), ...rules].join('\n')];
    },
    ({ unenforced, ...result }) => [
      ...unenforced.map((rule) => ({ type: 'unenforced', ...rule })),
      { ...result, unenforced: unenforced.length },
    ],
  );
}
