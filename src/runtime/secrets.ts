/** Values that a contract refers to and does not hold. No message here ever quotes one. */
import { readFileSync } from 'node:fs';
import type { Path } from '../core/checks/check.ts';
import type { Contract } from '../core/contract/contract.ts';
import { contractError } from '../core/contract/problems.ts';

type Source = Pick<Contract, 'locate' | 'resolvePath'>;
/** What connecting takes of a contract. */
export type Access = Source & Pick<Contract, 'name' | 'kafka' | 'registry' | 'topics'>;

const REFERENCE = /\$\{(?:file:([^}]+)|(\w+))\}/g;

const FILE_FAULTS: Record<string, string | undefined> = {
  ENOENT: 'there is no such file',
  EACCES: 'this user may not read it',
  EISDIR: 'it is a folder',
};

/**
 * Fills in ${NAME} from the environment and ${file:PATH} from a file, afresh at each call. Only settings that
 * are about to be used need theirs. What is filled in is not searched for references again.
 */
export function readSecret(contract: Source, at: Path, text: string): string {
  return text.replace(REFERENCE, (_, file: string | undefined, name: string) => {
    const value = file ? readFileAt(contract, at, file).replace(/\r?\n$/, '') : process.env[name];
    if (value) return value;
    const message = file
      ? `the file ${contract.resolvePath(file)} is empty. Put the value in it.`
      : `the environment variable ${name} is not set. Export it.`;
    throw contractError([{ at, message }], contract.locate);
  });
}

/** The text of a file that the setting at `at` names, relative to the contract. */
export function readFileAt(contract: Source, at: Path, file: string): string {
  const path = contract.resolvePath(file);
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    const { code = '' } = error as NodeJS.ErrnoException;
    const message = `cannot read ${path}: ${FILE_FAULTS[code] ?? code}. Paths start at the contract's folder.`;
    throw contractError([{ at, message }], contract.locate);
  }
}
