import { counted } from '../core/checks/wording.ts';
import { type AcceptOptions, type AcceptResult, accept } from '../jobs/accept.ts';
import { checkName } from './render/format.ts';
import { clean, type RenderOptions, Style } from './render/text.ts';
import { Terminal } from './terminal.ts';

const VERBS = { done: 'Accepted', 'dry run': 'Would accept', queued: 'Asked to accept' };

export async function acceptCommand(flags: AcceptOptions & { json?: boolean }): Promise<void> {
  const terminal = new Terminal(flags.json ?? false);
  await terminal.show(accept({ ...flags, log: terminal.log }), (result) => [
    renderAccept(result, terminal.style),
  ]);
}

function renderAccept(
  { table, accepted, printed, incidents, state }: AcceptResult,
  options: RenderOptions,
): string {
  const ends = incidents.length > 0 ? `, which ends ${counted(incidents.length, 'incident')}` : '';
  const sentences = [
    state === 'nothing to do'
      ? `Nothing to do: no learned check of ${clean(table)} is firing on a new level. For one that fires only at some hours, add --check NAME.`
      : `${VERBS[state]} the present ${accepted.map(checkName).join(', ')} of ${clean(table)} as the norm${ends}.`,
  ];
  if (printed.length > 0)
    sentences.push(
      `The contract prints the norm for ${printed.map(checkName).join(', ')}. To change it, edit the contract.`,
    );
  if (state === 'queued')
    sentences.push(
      'The request is recorded. The running instance has not finished it yet; see "sentinel status".',
    );
  const style = new Style(options);
  return sentences.flatMap((sentence) => style.paragraph(sentence, '')).join('\n');
}
