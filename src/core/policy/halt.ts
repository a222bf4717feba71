/** The partitions that publish nothing until a person resumes them. An empty list is no halt. */
export type Halt = 'all' | readonly number[];

export function joinHalts(halts: readonly Halt[]): Halt {
  const lists = halts.filter((halt) => halt !== 'all');
  return lists.length < halts.length ? 'all' : [...new Set(lists.flat())].sort((a, b) => a - b);
}

export function isHalted(halt: Halt, partition?: number): boolean {
  return halt === 'all' || (partition === undefined ? halt.length > 0 : halt.includes(partition));
}

export function haltInWords(halt: Halt): string {
  return halt === 'all' ? 'every partition' : `partition${halt.length > 1 ? 's' : ''} ${halt.join(', ')}`;
}
