import { openChecker } from '../src/runtime/checker/open.ts';
import type { Role } from '../src/runtime/task.ts';

/** Reads each table's topic, and writes verdicts, alerts and quarantine events. */
export const checker: Role = {
  name: 'checker',
  group: (contract) => contract.name,
  covers: () => true,
  open: openChecker,
};
