/** That every record is in one verdict, and every window has one status. The sums are worked out here. */
import { amount, counted } from '../../core/checks/wording.ts';
import { STATUSES } from '../../core/events.ts';
import type { TableView } from '../model.ts';
import { endOf } from '../strips.ts';
import { Badge, Grid, Panel, TableLink } from './parts.tsx';
import { useScene } from './scene.ts';

export function TieOutView() {
  const { tables, omitted } = useScene();
  const tallies = tables.filter(({ pages }) => pages.length > 0).map(tallyOf);
  const compares = omitted.windows === 0 && tallies.some(({ read }) => read !== undefined);
  const sum = (key: 'judged' | 'windows'): number => tallies.reduce((total, each) => total + each[key], 0);
  const gates = tables.flatMap(({ name, gate }) =>
    gate
      ? [
          [
            <TableLink key={name} table={name} />,
            gate.passed + gate.held + gate.discarded,
            gate.passed,
            gate.held,
            gate.discarded,
          ],
        ]
      : [],
  );
  const records = tallies.map(({ link, judged, counts, read = 0 }) => [
    link,
    judged,
    ...[counts.rows, counts.late, counts.badTime, counts.undecodable, counts.tombstones],
    <Badge key="read" level={read === judged ? 'ok' : 'critical'}>
      {read === judged ? 'TIES OUT' : `${amount(read)} WERE READ`}
    </Badge>,
  ]);
  const windows = tallies.map(({ link, windows, statuses, gaps }) => [
    link,
    windows,
    ...statuses,
    <Badge key="gaps" level={gaps === 0 ? 'ok' : 'warn'}>
      {gaps === 0 ? 'NO GAPS' : counted(gaps, 'gap').toUpperCase()}
    </Badge>,
  ]);
  return (
    <>
      <div class="headline">
        <h1>Tie-out</h1>
        <p class="muted">
          {counted(sum('judged'), 'record')} in {counted(sum('windows'), 'table-window')}, each by its highest
          revision.
        </p>
      </div>
      <Panel title="Records">
        <Grid
          columns={[
            'Table',
            'Judged',
            'On time',
            'Late',
            'Bad time',
            'Undecodable',
            'Tombstones',
            ...(compares ? ['Against records read'] : []),
          ]}
          rows={records}
        />
      </Panel>
      <Panel title="Windows">
        <Grid columns={['Table', 'Windows', ...STATUSES, 'First to last']} rows={windows} />
      </Panel>
      {gates.length > 0 && (
        <Panel title="Gates, since they began">
          <Grid columns={['Table', 'Moved', 'Passed', 'Held', 'Discarded']} rows={gates} />
        </Panel>
      )}
    </>
  );
}

function tallyOf({ name, pages, counts, read }: TableView) {
  const strips = pages.flatMap((page) => page.strips);
  const marks = strips.map((strip) => strip.marks).join('');
  return {
    link: <TableLink table={name} />,
    counts,
    read,
    judged: Object.values(counts).reduce((sum, count) => sum + count, 0),
    windows: marks.length,
    statuses: STATUSES.map((_, mark) => marks.length - marks.replaceAll(String(mark), '').length),
    gaps: strips.slice(1).filter(({ startMs }, before) => startMs > endOf(strips[before])).length,
  };
}
