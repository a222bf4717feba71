/** Writes drafts as a commented contract. Names and values from a feed are quoted, and never leave their line. */
import { stringify } from 'yaml';
import { type Choice, type Draft, isUnreadable } from './draft.ts';

const WIDTH = 110;
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\ufeff\ufffe\uffff]/gu;
const PLAIN = /^(?!(true|false|null|yes|no|on|off|y|n)$)([a-z_$][\w./$-]*|\d[\d.]*(%|mo|[mhd]))$/i;

const escaped = (text: string): string =>
  text.replace(UNPRINTABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);

function flow(value: unknown): string {
  if (typeof value === 'string') return PLAIN.test(value) ? value : escaped(JSON.stringify(value));
  if (Array.isArray(value)) return `[${value.map(flow).join(', ')}]`;
  if (typeof value !== 'object' || value === null) return String(value);
  const pairs = Object.entries(value).map(([key, inner]) => `${flow(key)}: ${flow(inner)}`);
  return `{ ${pairs.join(', ')} }`;
}

function comment(text: string, indent: string): string[] {
  const lines: string[] = [];
  for (const word of escaped(text).split(' ').filter(Boolean)) {
    if ((lines.at(-1)?.length ?? WIDTH) + word.length >= WIDTH) lines.push(`${indent}#`);
    lines[lines.length - 1] += ` ${word}`;
  }
  return lines;
}

/** The reason goes beside the line if it fits, and above it if not. */
function explained(line: string, why: string, indent: string): string[] {
  if (why === '') return [indent + line];
  const beside = `${indent}${line} # ${escaped(why)}`;
  return beside.length <= WIDTH ? [beside] : [...comment(why, indent), indent + line];
}

function tableLines({ seen, timing, key, nulls, references, drift, remarks, ...rest }: Draft): string[] {
  const [outer, indent, inner] = ['  ', '    ', '      '];
  const setting = (name: string, choice: Choice<unknown> | undefined): string[] => {
    if (!choice) return [];
    const { value, why } = choice;
    return value === undefined || value === null
      ? comment(why, indent)
      : explained(`${name}: ${flow(value)}`, why, indent);
  };
  const block = (name: string, why: string, lines: string[]): string[] =>
    lines.length > 0 ? [...explained(`${name}:`, why, indent), ...lines] : [];
  if (isUnreadable(seen)) return ['', ...comment(`Left out. ${seen.notes.join(' ')}`, outer)];
  const { duplicates } = rest;
  return [
    '',
    ...seen.notes.flatMap((note) => comment(note, outer)),
    `${outer}${flow(seen.name)}:`,
    ...(seen.topic === seen.name ? [] : setting('topic', { value: seen.topic, why: '' })),
    ...Object.entries(seen.reading).flatMap(([name, choice]) => setting(name, choice)),
    ...(timing.static ? setting('static', { ...timing.time, value: true }) : setting('time', timing.time)),
    ...setting('window', timing.window),
    ...setting('grace', timing.grace),
    ...setting('key', key),
    ...setting(
      'duplicates',
      duplicates && { ...duplicates, value: duplicates.value && { baseline: duplicates.value } },
    ),
    ...setting('volume', rest.volume),
    ...setting('freshness', rest.freshness),
    ...setting('readable', rest.readable),
    ...block(
      'nulls',
      'The share seen in each column. 5 points more warn, and 15 page.',
      [...nulls].flatMap(([column, { value, why }]) =>
        explained(`${flow(column)}: ${flow(value)}`, why, inner),
      ),
    ),
    ...block(
      'references',
      '',
      references.flatMap(({ value, why }) => explained(`- ${flow(value)}`, why, inner)),
    ),
    ...block(
      'drift',
      'Each is compared with its own recent windows.',
      [...drift].flatMap(([column, why]) => explained(`- ${flow(column)}`, why, inner)),
    ),
    ...remarks.flatMap((remark) => comment(remark, indent)),
  ];
}

/** `top` holds the settings that come before the tables, such as `kafka`. */
export function contractText(drafts: readonly Draft[], top: object, timezone: Choice<string>): string {
  const lines = [
    '# Written by `sentinel init`. Each comment says what was seen in a sample: change what you know better.',
    ...(Object.keys(top).length > 0 ? [stringify(top, { lineWidth: 0 }).trimEnd()] : []),
    ...explained(`timezone: ${flow(timezone.value)}`, timezone.why, ''),
    'tables:',
    ...drafts.flatMap(tableLines).slice(1),
  ];
  return `${lines.join('\n')}\n`;
}
