import type { Contract } from '../contract/contract.ts';
import type { Table } from '../contract/table.ts';
import type { Notice } from '../events.ts';

/** `subject` tells it apart from the table's other notices with that code. */
export function noticeOf(
  { name }: Contract,
  table: Table,
  code: string,
  subject: string,
  message: string,
): Notice {
  return {
    type: 'notice',
    id: `${name}/${table.name}/${code}/${subject}`,
    name,
    table: table.name,
    code,
    message,
  };
}
