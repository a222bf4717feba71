/** Small pieces that several views use. */
import type { ComponentChildren } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { amount } from '../../core/checks/wording.ts';
import type { OffsetRange, Outcome, Status } from '../../core/events.ts';
import { linkTo } from './place.ts';

export type Level = Status | Outcome | 'UNJUDGED' | 'HALTED' | 'resolved' | null;

/** Each has a shape of its own, so that none depends on its colour. */
const SHAPES: Record<string, string> = {
  ok: 'M1 6.6 2.4 5.2 4.7 7.5 9.6 2.2 11 3.6 4.7 10.3Z',
  warn: 'M6 1 11.5 11H.5Z',
  critical: 'M3.7.5h4.6l3.2 3.2v4.6l-3.2 3.2H3.7L.5 8.3V3.7ZM3 5v2h6V5Z',
  quarantined: 'M2 1h3v10H2ZM7 1h3v10H7Z',
  unknown: 'M6 1a5 5 0 1 0 0 10A5 5 0 0 0 6 1Zm0 1.5a3.5 3.5 0 1 1 0 7 3.5 3.5 0 0 1 0-7Z',
};
/** Shorter words are not broken, in a command even at their hyphens. */
const LONGEST_WORD = 28;
const TONES: Record<string, string> = { halted: 'critical', resolved: 'ok', unjudged: 'unknown' };

function toneOf(level: Level): string {
  const word = level?.toLowerCase() ?? 'unknown';
  return TONES[word] ?? word;
}

export function Icon({ level }: { level: Level }) {
  return (
    <svg class={`icon ${toneOf(level)}`} viewBox="0 0 12 12" aria-hidden="true">
      <path d={SHAPES[toneOf(level)]} fill-rule="evenodd" />
    </svg>
  );
}

export function Badge({ level, children }: { level: Level; children?: string }) {
  return (
    <span class={`badge ${toneOf(level)}`}>
      <Icon level={level} />
      {children ?? level?.toUpperCase() ?? 'NO VERDICT'}
    </span>
  );
}

export function TableLink({
  table,
  at,
  children,
}: {
  table: string;
  at?: number;
  children?: ComponentChildren;
}) {
  return <a href={linkTo({ view: 'table', table, at })}>{children ?? table}</a>;
}

export function Panel(props: { title: string; aside?: ComponentChildren; children: ComponentChildren }) {
  return (
    <section class="panel" aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.aside}
      </header>
      {props.children}
    </section>
  );
}

export function Fact({ label, children }: { label: ComponentChildren; children: ComponentChildren }) {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function Code({ label, text }: { label: string; text: string }) {
  const code = useRef<HTMLElement>(null);
  const [copied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    // The clipboard is closed to plain HTTP, which leaves the text selected for the person to copy.
    if (code.current) getSelection()?.selectAllChildren(code.current);
    await navigator.clipboard?.writeText(text).then(
      () => setCopied(true),
      () => {},
    );
  };
  return (
    <div class="code">
      <code ref={code}>
        {text
          .split(/(\s+)/)
          .map((word, at) =>
            at % 2 === 0 && word.length < LONGEST_WORD ? <span key={at}>{word}</span> : word,
          )}
      </code>
      <button type="button" aria-label={`Copy: ${label}`} onClick={copy} onBlur={() => setCopied(false)}>
        {copied ? 'Copied' : 'Copy'}
      </button>
    </div>
  );
}

/** Columns of numbers are set to the right. On a phone each row becomes a block, with its cells labelled. */
export function Grid({
  columns,
  rows,
}: {
  columns: readonly string[];
  rows: readonly ComponentChildren[][];
}) {
  const classes = columns.map((_, at) =>
    rows.some((row) => typeof row[at] === 'number') ? 'number' : undefined,
  );
  const text = (cell: ComponentChildren) => (typeof cell === 'number' && cell >= 1000 ? amount(cell) : cell);
  return (
    <table class="grid">
      <thead>
        <tr>
          {columns.map((title, at) => (
            <th key={title} scope="col" class={classes[at]}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, line) => (
          <tr key={line}>
            {columns.map((title, at) => (
              <td key={title} class={classes[at]} data-label={title}>
                <span class={hasLongWord(row[at]) ? 'long' : undefined}>{text(row[at])}</span>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function hasLongWord(cell: ComponentChildren): boolean {
  return typeof cell === 'string' && cell.split(' ').some((word) => word.length >= LONGEST_WORD);
}

/** The first `step` items, and a button for more. */
export function useFirst<Item>(items: readonly Item[], step: number): [Item[], ComponentChildren] {
  const [shown, setShown] = useState(step);
  const left = items.length - shown;
  const more = left > 0 && (
    <button type="button" class="more" onClick={() => setShown(shown * 4)}>
      Show more ({amount(left)} left)
    </button>
  );
  return [items.slice(0, shown), more];
}

/** As `replay --offsets` takes them. */
export function Offsets({ ranges }: { ranges: readonly OffsetRange[] }) {
  if (ranges.length === 0) return <>none: no record is in the window</>;
  return <code>{ranges.map(({ partition, from, to }) => `${partition}:${from}-${to}`).join(',')}</code>;
}
