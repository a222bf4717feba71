import type { Weighed } from '../evidence/evidence.ts';

export function amount(value: number): string {
  const text = String(Math.round(value * 10) / 10);
  return value < 999 ? text : text.replace(/\B(?=(\d{3})+(?!\d))/g, ',');
}

export function counted(count: number, noun: string): string {
  return `${amount(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** About three significant digits. */
export function figure(value: number): string {
  if (Number.isInteger(value)) return String(value);
  const scale = 10 ** Math.max(0, 2 - Math.floor(Math.log10(Math.abs(value))));
  return String(Math.round(value * scale) / scale);
}

export function percent(share: number): string {
  return `${figure(share * 100)}%`;
}

/** The end of a reason: what the evidence adds to the figures. */
export function onEvidence(
  { basis, windows, excess }: Weighed,
  showExcess: (excess: number) => string,
): string {
  const pooled = windows > 1 ? `${showExcess(excess)} over the last ${windows} windows` : '';
  switch (basis) {
    case 'too few rows':
      return '; too few rows to tell';
    case 'within noise':
      return `; within this table's noise${pooled && ` (${pooled})`}`;
    case 'beyond noise':
      return pooled && `; ${pooled}`;
    case 'warming up':
    case 'within limit':
      return '';
  }
}
