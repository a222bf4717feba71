import type { TableName } from './tables.ts';

interface ReportSpec {
  readonly name: string;
  /** It runs daily, and goes by the status of the window that holds this hour (UTC). */
  readonly hour: number;
  readonly reads: readonly TableName[];
}

export const REPORTS: readonly ReportSpec[] = [
  { name: 'Cash position', hour: 10, reads: ['payments'] },
  { name: 'Arrears ageing', hour: 11, reads: ['arrears_snapshot'] },
  { name: 'Collections worklist', hour: 12, reads: ['arrears_snapshot', 'customers', 'payments'] },
  { name: 'Customer growth', hour: 14, reads: ['customers'] },
  { name: 'Tax summary', hour: 16, reads: ['invoices', 'customers'] },
  { name: 'Revenue', hour: 18, reads: ['invoices', 'payments'] },
];
