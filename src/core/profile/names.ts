/** What the name of a column suggests. Names only break ties and guard against chance: values decide. */

/** "customerID", "customer_id" and "order.customer-id" all end in customer, id. */
export function wordsOf(name: string): string[] {
  return name
    .replace(/(\p{Ll}|\d)(\p{Lu})/gu, '$1 $2')
    .toLowerCase()
    .split(/[^\p{L}\d]+/u)
    .filter(Boolean);
}

const hasWord = (pattern: RegExp) => (name: string) => wordsOf(name).some((word) => pattern.test(word));

export const soundsLikeId = (name: string): boolean =>
  /^(id|uuid|guid|key|pk|no|nr|num|number|code|ref|sku|seq)$/.test(wordsOf(name).at(-1) ?? '');
export const soundsLikeTime = hasWord(/^(at|ts|dt|when|epoch|day|created|updated|.*(time|date|stamp))$/);
export const soundsLikeEventTime = hasWord(/^(event|occurred|created|timestamp|ts)$/);
/** A time that describes the subject of a row, not the row's own moment. */
export const soundsLikeOtherTime = hasWord(/^(birth.*|born|dob|due|expir.*|until|deadline|founded)$/);
export const soundsLikeCalendar = hasWord(/^(year|quarter|month|week|weekday|day|hour|minute|second)$/);

const stem = (word: string): string =>
  word
    .replace(/(ies|y)$/, 'i')
    .replace(/e?s?$/, '')
    .replace(/s$/, '');

/** Whether the column is named after the table, as invoice_id is after billing.invoices. */
export function isNamedAfter(column: string, table: string): boolean {
  const subject = wordsOf(table).findLast((word) => !/^v?\d+$/.test(word));
  if (subject === undefined) return false;
  const words = wordsOf(column);
  const word = (soundsLikeId(column) ? words.at(-2) : words.at(-1)) ?? '';
  return [word, word.replace(/id$/, '')].some((each) => stem(each) === stem(subject));
}

/** A contract trims names, and cannot hold this one as a key. */
export function canBeNamed(column: string): boolean {
  return column !== '' && column === column.trim() && column !== '__proto__';
}

const LONGEST_TABLE_NAME = 90;

/** A name of its own for each topic. A dotted one such as server.schema.orders keeps its end, if that is enough. */
export function tableNames(topics: readonly string[]): string[] {
  const ends = topics.map((topic) => /^[^.]+\.[^.]+\.(?:.+\.)?(?!v?\d+$)([^.]+)$/.exec(topic)?.[1] ?? topic);
  const names = ends.map((end, at) =>
    (ends.indexOf(end) === ends.lastIndexOf(end) ? end : topics[at]).slice(-LONGEST_TABLE_NAME),
  );
  return names.map((name, at) => (names.indexOf(name) < at ? `${name}-${at + 1}` : name));
}

/** The file's name without its extensions, in the characters that a table's name may have. */
export function tableNameOfFile(path: string): string {
  if (path === '-') return 'stdin';
  const stems = path.split(/[\\/]/).map((step) => step.replace(/(\.[a-z]\w{0,7})?(\.gz)?$/i, ''));
  const names = stems.map((stem) =>
    stem
      .normalize('NFD')
      .replace(/\p{M}/gu, '')
      .replace(/[^\w.-]+/g, '_')
      .slice(0, LONGEST_TABLE_NAME)
      .replace(/^[_.-]+|[_.-]+$/g, ''),
  );
  // A pattern such as orders/*.csv is named after its folder.
  const isPattern = /[*?]/.test(stems.at(-1) ?? '');
  return (isPattern ? names.findLast(Boolean) : names.at(-1)) || 'table';
}
