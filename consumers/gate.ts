import { GateTask, gateGroup } from '../src/runtime/gate/task.ts';
import type { Role } from '../src/runtime/task.ts';

/** Copies judged rows to `<topic>.clean` or `<topic>.quarantine`, for tables with `gate: true`. */
export const gate: Role = {
  name: 'gate',
  group: gateGroup,
  covers: (table) => table.gate,
  open: GateTask.open,
};
