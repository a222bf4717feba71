/** What a property says of itself: required, unique, its logical type and that type's options. */
import type { Path } from '../checks/check.ts';
import { type Column, type Draft, quoted } from './draft.ts';
import { addQuality } from './quality.ts';
import { expression, type Made, patternOf } from './texts.ts';

const TYPES = new Map([
  ['integer', 'integer'],
  ['number', 'number'],
  ['boolean', 'boolean'],
  ['string', 'string'],
  ['date', 'timestamp'],
  ['timestamp', 'timestamp'],
]);
const BOUNDS = new Map([
  ['minimum', '>='],
  ['exclusiveMinimum', '>'],
  ['maximum', '<='],
  ['exclusiveMaximum', '<'],
]);
const IN_ARRAY = 'the items of an array cannot be read as a column';

export function addProperty(draft: Draft, column: Column): void {
  const { property, at } = column;
  const rule = (key: string, that: string): void => {
    if (column.inArray) draft.skip(key, IN_ARRAY, [...at, key], column);
    else draft.assert(that, [column], [...at, key]);
  };
  if (property.required && (column.required || column.inArray))
    rule('required', `NOT_NULL(${quoted(column)})`);
  else if (property.required) requireWithin(draft, column, [...at, 'required']);
  if (property.unique) rule('unique', `UNIQUE(${quoted(column)})`);

  const options = property.logicalTypeOptions ?? {};
  const type = TYPES.get(property.logicalType ?? '');
  const ownFormat =
    type === 'timestamp' && options.format !== undefined && !/^yyyy-MM-dd/.test(String(options.format));
  if (type && !ownFormat) rule('logicalType', `TYPE(${quoted(column)}, ${type})`);
  else if (property.logicalType === 'time' || ownFormat)
    draft.skip(
      'logicalType',
      `${ownFormat ? 'a time in its own format' : 'a time of day'} cannot be read`,
      [...at, 'logicalType'],
      column,
    );

  for (const [key, value] of Object.entries(options)) {
    const place = [...at, 'logicalTypeOptions', key];
    if (key === 'required' && Array.isArray(value) && !column.inArray) {
      for (const field of value)
        requireWithin(draft, { ...column, name: `${column.name}.${field}`, required: false }, place);
      continue;
    }
    if (value === false || (value === 0 && /^min[A-Z]/.test(key))) continue;
    const made = column.inArray
      ? { why: IN_ARRAY }
      : optionOf(column, key, value, ownFormat ? undefined : type);
    if (typeof made === 'string') draft.assert(made, [column], place);
    else draft.skip(key, made.why, place, column);
  }
  for (const [index, quality] of property.quality.entries()) {
    const place = [...at, 'quality', index];
    if (column.inArray) draft.skip('quality', IN_ARRAY, place, column);
    else addQuality(draft, quality, place, column);
  }
}

/** A required field of an optional object is required only where the object is there. */
function requireWithin(draft: Draft, column: Column, at: Path): void {
  const parent = column.name.slice(0, column.name.lastIndexOf('.'));
  const made = expression(column, `${parent} == null || ${column.name} != null`);
  const both = [column, { ...column, name: parent }];
  if (typeof made === 'string') draft.assert(made, both, at);
  else draft.skip('required', made.why, at, column);
}

function optionOf(column: Column, key: string, value: unknown, type: string | undefined): Made {
  const options = column.property.logicalTypeOptions ?? {};
  const isNumber = typeof value === 'number' && Number.isFinite(value);
  if (key === 'pattern' && typeof value === 'string') return patternOf(column, value, '');
  if ((key === 'minLength' || key === 'maxLength') && isNumber)
    return `LENGTH(${quoted(column)}, ${key.slice(0, 3)}=${value})`;
  if (key === 'multipleOf' && Number.isInteger(value))
    return expression(column, `${column.name} % ${value} == 0`);

  const operator = BOUNDS.get(key);
  // Before v3.1, exclusiveMinimum was a flag beside minimum.
  const exclusive = operator?.length === 1 || options[`exclusiveM${key.slice(1)}`] === true;
  const bound = value === true && operator ? options[`m${key.slice('exclusiveM'.length)}`] : value;
  if (operator && typeof bound === 'number' && type !== 'timestamp') {
    const ends = operator[0] === '>' ? `${bound}, inf` : `-inf, ${bound}`;
    return `WITHIN(${quoted(column)}, ${ends}, inclusive=${!exclusive})`;
  }
  if (operator && typeof bound === 'string' && type === 'timestamp') {
    const text = bound
      .replace(' ', 'T')
      .replace(/^\d{4}-\d\d-\d\d$/, '$&T00:00:00')
      .replace(/T[\d:.]+$/, '$&Z');
    return expression(
      column,
      `timestamp(${column.name}) ${exclusive ? operator[0] : operator} timestamp(${JSON.stringify(text)})`,
    );
  }
  return { why: `no check has this option for the type ${column.property.logicalType ?? 'that is given'}` };
}
