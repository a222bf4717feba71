import { type Cells, FALSE, flagOf, textAt, UNKNOWN } from '../../expression/cells.ts';
import { BLOCK_ROWS, LABEL, NULL, NUMERIC_TEXT, PRESENT, type Reading, type RowShape } from '../../rows.ts';
import { type AssertionKind, rowsOf } from '../kind.ts';
import { rowTest } from '../tally.ts';

const READINGS = {
  integer: 'value',
  number: 'value',
  string: 'text',
  boolean: 'value',
  timestamp: 'time',
} satisfies Record<string, Reading>;

type Type = keyof typeof READINGS;

export const type: AssertionKind = {
  name: 'schema.type',
  written: 'TYPE("reading", integer)',
  severity: 'S2',
  holds:
    'Values are of the type: `integer`, `number`, `string`, `boolean` or `timestamp`. A number sent as text, such as `"42"`, is no number. A CSV cell has no type, so its spelling decides.',
  options: {
    required: '`true` fails nulls too',
    text: '`true` accepts numbers and booleans that are sent as text',
  },
  example: { passing: rowsOf({ reading: [55210, null] }), failing: rowsOf({ reading: [55210, '55211'] }) },
  create(args, site) {
    const column = args.column();
    const wanted = args.choice(args.next('type'), Object.keys(READINGS) as Type[]) ?? args.missing('a type');
    const isRequired = args.flag('required');
    const isOfType = testOf(wanted, column, args.flag('text') ?? false);
    const vector = site.read(column, READINGS[wanted]);
    // A record or an array has no value, but is there.
    const presence = site.read(column, 'presence');
    const out = new Uint8Array(BLOCK_ROWS);
    return rowTest(
      column,
      ({ block: { vectors, shapes }, rows, from, to }) => {
        const cells = vectors[vector];
        for (let at = from; at < to; at++) {
          const row = rows[at];
          if (cells.kinds[row] !== NULL) out[row] = +isOfType(cells, row, shapes[row]);
          else out[row] = isRequired || vectors[presence].kinds[row] !== NULL ? FALSE : UNKNOWN;
        }
        return out;
      },
      args.allowance(),
      `values are ${isRequired ? 'missing or ' : ''}not of type ${wanted}`,
    );
  },
};

function testOf(
  type: Type,
  column: string,
  acceptsText: boolean,
): (cells: Cells, row: number, shape?: RowShape) => boolean {
  const asText = acceptsText ? NUMERIC_TEXT : PRESENT;
  // Scanners give a boolean as the label "true", so only the row's shape tells it from text.
  const written = (shape?: RowShape): string | undefined => shape?.fields.get(column);
  switch (type) {
    case 'integer':
      return ({ kinds, numbers }, row) =>
        (kinds[row] === PRESENT || kinds[row] === asText) && Number.isInteger(numbers[row]);
    case 'number':
      return ({ kinds }, row) => kinds[row] === PRESENT || kinds[row] === asText;
    case 'timestamp':
      return ({ numbers }, row) => !Number.isNaN(numbers[row]);
    case 'string':
      return ({ kinds }, row, shape) =>
        kinds[row] === LABEL && !['boolean', 'array'].includes(written(shape) ?? '');
    case 'boolean':
      return (cells, row, shape) => {
        const isTyped = acceptsText || (written(shape) || 'boolean').includes('boolean');
        return isTyped && !Number.isNaN(flagOf(textAt(cells, row)));
      };
  }
}
