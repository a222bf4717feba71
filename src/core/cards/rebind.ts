/** Puts a table's columns in place of those that a card's assertion names. Values and units stay as they are. */
import { type Call, parseAssertion, type Value } from '../assertions/syntax.ts';
import { TextError } from '../expression/syntax.ts';

type Columns = ReadonlyMap<string, readonly string[]>;
type Edit = { readonly from: number; readonly to: number; readonly text: string };

/** Of their arguments with no name, only the first is a column. */
const ONE_COLUMN = ['ALLOWED', 'PATTERN', 'DIM', 'TYPE', 'WITHIN', 'LENGTH'];
const NO_COLUMNS = ['placeholders', 'values', 'pattern', 'dimension'];
/** Quoted text, or a word that names no function. */
const IN_FORMULA = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|(?<![\w.$])[A-Za-z_][\w.]*(?![\w.]|\s*\()/g;

export function rebind(text: string, columns: Columns): string {
  try {
    return editsIn(parseAssertion(text), columns).reduceRight(
      (whole, edit) => whole.slice(0, edit.from) + edit.text + whole.slice(edit.to),
      text,
    );
  } catch (error) {
    // It is refused when it is built.
    if (error instanceof TextError) return text;
    throw error;
  }
}

function editsIn(value: Value, columns: Columns): Edit[] {
  switch (value.kind) {
    case 'number':
      return [];
    case 'if':
      return editsIn(value.body, columns);
    case 'call':
      return editsInCall(value, columns);
    case 'list':
      return value.items.flatMap((item) => editsIn(item, columns));
    case 'link':
      return editsIn(value.from, columns);
    default: {
      const to = value.kind === 'text' ? value.places[value.text.length] + 1 : value.at + value.text.length;
      const text = columns.get(value.text)?.map((column) => JSON.stringify(column));
      return text ? [{ from: value.at, to, text: text.join(', ') }] : [];
    }
  }
}

function editsInCall({ name: call, args }: Call, columns: Columns): Edit[] {
  return args.flatMap(({ name, operator, value }, at) => {
    if (operator || (name ? NO_COLUMNS.includes(name) : at > 0 && ONE_COLUMN.includes(call))) return [];
    if (at > 0 || value.kind !== 'text' || !(call === 'EXPR' || (call === 'DIM' && !columns.has(value.text))))
      return editsIn(value, columns);
    return [...value.text.matchAll(IN_FORMULA)].flatMap(({ 0: word, index }) => {
      const text = columns.get(word)?.join(', ');
      return text ? { from: value.places[index], to: value.places[index + word.length], text } : [];
    });
  });
}
