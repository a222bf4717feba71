/** The views of `lineage` and its subcommands. */
import { counted } from '../../core/checks/wording.ts';
import { Lineage, NODE_KINDS, type Reached } from '../../core/lineage/graph.ts';
import type { FeatureLeakage } from '../../core/lineage/leakage.ts';
import type { LeakageResult, LineageResult, ShownNode } from '../../jobs/lineage.ts';
import type { PublishResult } from '../../jobs/lineage-publish.ts';
import { formatTime } from './format.ts';
import { type Column, renderGrid } from './grid.ts';
import { clean, joinSections, type RenderOptions, Style } from './text.ts';

const NODE_COLUMNS: Column[] = [
  { title: 'name', shrinks: true },
  { title: 'kind' },
  { title: 'owner', shrinks: true },
];

export function renderLineage(result: LineageResult, options: RenderOptions): string {
  const style = new Style(options);
  const { name, nodes, downstream = [], upstream = [] } = result;
  if (name === undefined) return joinSections([renderGraph(style, result), renderResults(style, nodes)]);
  return joinSections([
    renderReached(style, `Downstream of ${clean(name)}`, downstream),
    renderReached(style, `Upstream of ${clean(name)}`, upstream),
    renderResults(style, nodes),
  ]);
}

function renderGraph(style: Style, { nodes, edges }: LineageResult): string[] {
  const graph = new Lineage(nodes, edges);
  const counts = NODE_KINDS.map((kind) => counted(nodes.filter((node) => node.kind === kind).length, kind));
  const rows = NODE_KINDS.flatMap((kind) => nodes.filter((node) => node.kind === kind)).map(
    ({ name, kind, owner = '' }) => {
      const sources = graph.sources(name);
      return {
        cells: [clean(name), kind, clean(owner)],
        note: sources.length > 0 ? clean(`from ${sources.join(', ')}`) : undefined,
      };
    },
  );
  return [
    style.heading('Lineage', counts.join(', ')),
    ...renderGrid(style, NODE_COLUMNS, rows),
    ...(edges.length > 0
      ? []
      : style.paragraph('Nothing is linked yet. Say what reads each table under "lineage" in the contract.')),
  ];
}

function renderReached(style: Style, title: string, reached: readonly Reached[]): string[] {
  if (reached.length === 0) return [style.heading(title, 'nothing')];
  const rows = reached.map(({ name, kind, owner = '', distance }) => ({
    cells: [String(distance), clean(name), kind, clean(owner)],
  }));
  return [
    style.heading(title, 'nearest first'),
    ...renderGrid(style, [{ title: 'steps', align: 'right' }, ...NODE_COLUMNS], rows),
  ];
}

function renderResults(style: Style, nodes: readonly ShownNode[]): string[] {
  const lines = nodes.flatMap(({ name, certificate, explanation }) => {
    const said: string[] = [];
    if (certificate) {
      const { at, order, minimalFailureSet } = certificate;
      const set = minimalFailureSet.join(', ') || 'none';
      said.push(`certified ${formatTime(at)} UTC: interaction order ${order}, minimal failure set ${set}`);
    }
    if (explanation) {
      const { at, culprits, culpritChangeType, retrainRecommended } = explanation;
      const cause =
        culprits.length > 0 ? `at risk from ${culprits.join(', ')} (${culpritChangeType})` : 'no fall';
      said.push(
        `explained ${formatTime(at)} UTC: ${cause}${retrainRecommended ? '; retraining is recommended' : ''}`,
      );
    }
    return said.flatMap((text) => style.paragraph(clean(`${name}, ${text}`)));
  });
  return lines.length > 0 ? [style.heading('Certificates and explanations'), ...lines] : [];
}

export function renderLeakage({ cutoff, features, leaking }: LeakageResult, options: RenderOptions): string {
  const style = new Style(options);
  const rows = features.map((feature) => ({
    cells: [
      clean(feature.feature),
      feature.leaks
        ? style.status('CRITICAL', 'LEAKS')
        : feature.late.length > 0
          ? 'allowed'
          : 'no leak found',
    ],
    note: clean(leakageNote(feature)) || undefined,
  }));
  return joinSections([
    [
      style.heading(
        `Leakage in ${leaking.length} of ${counted(features.length, 'feature')}`,
        `cutoff ${exact(cutoff)}`,
      ),
      ...renderGrid(style, [{ title: 'feature', shrinks: true }, { title: 'result' }], rows),
    ],
  ]);
}

function leakageNote({ late, unknown }: FeatureLeakage): string {
  return [
    ...late.map(
      ({ name, changedAt, allowed }) => `${name} changed ${exact(changedAt)}${allowed ? ' (allowed)' : ''}`,
    ),
    ...(unknown.length > 0 ? [`no time is known for ${unknown.join(', ')}`] : []),
  ].join('; ');
}

/** A second can decide, so none is dropped. */
function exact(time: string): string {
  return time.replace('.000Z', 'Z');
}

export function renderPublished({ catalogs }: PublishResult): string {
  return catalogs
    .map(({ catalog, verdicts, problem }) =>
      clean(`${catalog}: ${counted(verdicts, 'verdict')} sent.${problem ? ` ${problem}` : ''}`),
    )
    .join('\n');
}
