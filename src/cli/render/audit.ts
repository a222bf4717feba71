/** The views of `audit`, `trusted`, `resume` and `rollback`. */
import { counted } from '../../core/checks/wording.ts';
import { recordsIn } from '../../core/engine/open-window.ts';
import { haltInWords, isHalted } from '../../core/policy/halt.ts';
import { severityOf } from '../../core/policy/severity.ts';
import type * as jobs from '../../index.ts';
import { checkName, formatCount, formatTime } from './format.ts';
import { type Column, renderGrid } from './grid.ts';
import { clean, joinSections, type RenderOptions, Style } from './text.ts';

const TABLE: Column = { title: 'table', shrinks: true };
const number = (title: string): Column => ({ title, align: 'right' });

export function renderVerification(
  { place, intact, chains, unlogged }: jobs.AuditVerification,
  options: RenderOptions,
): string {
  const style = new Style(options);
  const columns = [
    TABLE,
    { title: 'chain' },
    number('entries'),
    number('releases'),
    number('signed to'),
    { title: 'head' },
  ];
  const rows = chains.map((chain) => ({
    cells: [
      clean(chain.table),
      chain.intact ? style.status('OK', 'intact') : style.status('CRITICAL', 'BROKEN'),
      ...[chain.entries, chain.releases, chain.signedThrough].map(formatCount),
      chain.head.hash.slice(0, 16),
    ],
  }));
  const faults = chains.flatMap(({ table, faults }) =>
    faults.flatMap(({ kind, message }) => style.paragraph(clean(`${table}, ${kind}: ${message}.`))),
  );
  const unsigned =
    'No release is signed, so a chain that was rewritten whole would pass. Start with "sentinel audit keygen".';
  return joinSections([
    [
      style.heading(intact ? 'The audit log verifies' : 'The audit log does not verify', clean(place)),
      ...renderGrid(style, columns, rows),
    ],
    faults,
    unlogged.length > 0 ? style.paragraph(`There is no log of ${unlogged.join(', ')}.`, '') : [],
    chains.every(({ releases }) => releases === 0) ? style.paragraph(unsigned, '') : [],
  ]);
}

export function renderEntries(entries: readonly jobs.AuditEntry[], options: RenderOptions): string {
  if (entries.length === 0) return 'No such entries.';
  const columns = [
    TABLE,
    number('entry'),
    ...['when (UTC)', 'who', 'what', 'result'].map((title) => ({ title })),
  ];
  const rows = entries.map(({ table, seq, when, who, kind, result, tests, detail }) => {
    const fired = tests.flatMap((test) =>
      severityOf(test) ? [`${checkName(test)} ${severityOf(test)}`] : [],
    );
    const what = typeof detail.start === 'string' ? `${kind} of ${formatTime(detail.start)}` : kind;
    const note = String(detail.why ?? detail.resolution ?? detail.check ?? fired.join(', '));
    const cells = [table, String(seq), formatTime(when), who, what, result].map(clean);
    return note ? { cells, note: clean(note) } : { cells };
  });
  return renderGrid(new Style(options), columns, rows).join('\n');
}

export function renderReleases(manifests: readonly jobs.Manifest[], options: RenderOptions): string {
  if (manifests.length === 0) return 'No release is signed.';
  const columns = [
    TABLE,
    number('release'),
    { title: 'from (UTC)' },
    { title: 'to' },
    number('records'),
    { title: 'key' },
  ];
  const rows = manifests.map(({ table, release, start, end, counts, key }) => ({
    cells: [
      clean(table),
      String(release),
      ...(start === end ? ['static', ''] : [start, end].map((time) => formatTime(time))),
      formatCount(recordsIn(counts)),
      key,
    ],
  }));
  return renderGrid(new Style(options), columns, rows).join('\n');
}

export function renderStandings(standings: readonly jobs.Standing[], options: RenderOptions): string {
  const style = new Style(options);
  const columns = [TABLE, { title: 'status' }, { title: 'trusted release' }, { title: 'to (UTC)' }];
  const rows = standings.map(({ table, status, severity, trusted, actions, halted, frozen }) => {
    const notes = [
      ...(isHalted(halted) ? [`halted on ${haltInWords(halted)}`] : []),
      ...(frozen ? ['releases are frozen'] : []),
      ...(actions.length > 0 ? [`${severity} actions: ${actions.join(', ')}`] : []),
    ];
    const cells = [
      clean(table),
      status ? style.status(status) : 'no verdict',
      trusted ? String(trusted.release ?? 'not sealed') : 'none',
      trusted && trusted.start < trusted.end ? formatTime(trusted.end) : '',
    ];
    return notes.length > 0 ? { cells, note: notes.join('; ') } : { cells };
  });
  return renderGrid(style, columns, rows).join('\n');
}

const DECISIONS = {
  resume: ['Resumed', 'is neither halted nor frozen'],
  rollback: ['Rolled back', 'is frozen at that release already'],
  seal: ['Sealed', 'has no passed window since its last release'],
};

export function renderDecision(
  { type, table, state, standing }: jobs.DecisionResult,
  options: RenderOptions,
): string {
  const [done, needless] = DECISIONS[type];
  if (state === 'nothing to do') return `Nothing to do: ${clean(table)} ${needless}.`;
  if (state === 'queued')
    return 'The request is recorded. The running instance has not carried it out yet; see "sentinel trusted".';
  const style = new Style(options);
  const next =
    standing.severity === 'S2' ? 'It has other open incidents. "sentinel release" clears them.' : '';
  return joinSections([
    [style.heading(`${done} ${clean(table)}`), renderStandings([standing], options)],
    type === 'resume' && next ? style.paragraph(next, '') : [],
  ]);
}

export function renderExport({ to, tables }: jobs.AuditExport): string {
  const each = tables.map(
    ({ table, entries, releases }) =>
      `${table}: ${formatCount(entries)} entries, ${counted(releases, 'release')}`,
  );
  return [`Wrote ${to}`, ...each].map(clean).join('\n  ');
}

export function renderKeys({ id, signingKey, publicKey }: jobs.AuditKeys): string {
  return [
    `Made key ${id}. Checkers sign releases with it from their next start.`,
    `${signingKey} is secret, and Git ignores it. Give it to every checker.`,
    `${publicKey} verifies signatures. Commit it.`,
  ]
    .map(clean)
    .join('\n  ');
}
