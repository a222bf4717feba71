import { Document, isMap, isSeq, visit } from 'yaml';
import type { ContractInput } from '../core/contract/schema.ts';
import { SentinelError } from '../core/errors.ts';
import type { UnenforcedRule } from '../core/odcs/translate.ts';
import { unenforcedInWords } from '../core/odcs/wording.ts';
import { save } from './init.ts';
import { loadContract } from './workspace.ts';

export interface ImportOptions {
  /** An Open Data Contract Standard v3 file. */
  readonly file: string;
  /** Where to write the contract. Default: nowhere. */
  readonly output?: string;
  /** Overwrite `output`. */
  readonly force?: boolean;
}

export interface ImportResult {
  type: 'import';
  contract: ContractInput;
  /** As YAML, with the rules that are not enforced in a comment. */
  text: string;
  tables: number;
  checks: number;
  unenforced: readonly UnenforcedRule[];
}

/** Turns a data contract of the standard into a sentinel.yaml. */
export async function importOdcs({ file, output, force }: ImportOptions): Promise<ImportResult> {
  const { input, tables, unenforced } = await loadContract(file);
  if (!unenforced) {
    const advice = 'It has "tables", so use it as it is, with -c.';
    throw new SentinelError('usage', `${file} is not in the Open Data Contract Standard. ${advice}`);
  }
  const document = new Document(input, { aliasDuplicateObjects: false });
  visit(document, (_, node) => {
    if (isMap(node) && node.has('that')) node.flow = true;
    if (isSeq(node)) node.flow = !node.items.some(isMap);
  });
  const listed = unenforced.map(
    (rule) => `  ${rule.table ? `${rule.table}: ` : ''}${unenforcedInWords(rule)}`,
  );
  document.commentBefore = [`Imported from ${file}.`, ...listed]
    .map((line) => ` ${line.replace(/[\p{Cc}\u2028\u2029]/gu, ' ')}`)
    .join('\n');
  const text = document.toString({ lineWidth: 0, singleQuote: true, flowCollectionPadding: false });
  if (output !== undefined) await save(output, text, force);
  const checks = [...tables.values()].reduce((sum, table) => sum + table.checks.length, 0);
  return { type: 'import', contract: input as ContractInput, text, tables: tables.size, checks, unenforced };
}
