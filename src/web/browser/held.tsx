/** The windows that each gate holds, for a person to release or discard. */
import { useState } from 'preact/hooks';
import { counted } from '../../core/checks/wording.ts';
import { iso } from '../../core/time/duration.ts';
import type { GateView } from '../model.ts';
import { DecideButton } from './decide.tsx';
import { Badge, Grid, Panel, TableLink, useFirst } from './parts.tsx';
import { useScene } from './scene.ts';

const LISTED = 25;

export function HeldView() {
  const { tables, live } = useScene();
  const gated = tables.filter(({ cleanTopic }) => cleanTopic);
  const holding = gated.flatMap(({ name, gate }) => (gate?.windows.length ? [{ name, gate }] : []));
  const windows = holding.reduce((sum, { gate }) => sum + gate.windows.length, 0);
  return (
    <>
      <div class="headline">
        <h1>{windows > 0 ? counted(windows, 'held window') : 'No held windows'}</h1>
        <p class="muted">
          {gated.length === 0
            ? 'No table has a gate. Set "gate: true" on one to hold its bad windows back.'
            : 'QUARANTINED windows flow on when their table is cleared. CRITICAL ones wait for a person.'}
          {windows > 0 &&
            !live?.canAct &&
            ' Decide with "sentinel release": this dashboard takes no decisions now.'}
        </p>
      </div>
      {holding.map(({ name, gate }) => (
        <HeldTable key={name} table={name} gate={gate} />
      ))}
    </>
  );
}

function HeldTable({ table, gate }: { table: string; gate: GateView }) {
  const { clock, live } = useScene();
  const [ticked, setTicked] = useState<ReadonlySet<number>>(new Set());
  const [shown, more] = useFirst(
    gate.windows.toSorted((a, b) => b.startMs - a.startMs),
    LISTED,
  );
  const starts = gate.windows.map(({ startMs }) => startMs);
  const windows = starts.filter((start) => ticked.has(start)).map(iso);
  const isAll = windows.length === starts.length;
  const toggle = (start: number): void =>
    setTicked(new Set(starts.filter((each) => ticked.has(each) !== (each === start))));
  const controls = live?.canAct && (
    <div class="controls">
      <button type="button" onClick={() => setTicked(new Set(isAll ? [] : starts))}>
        {isAll ? 'Select none' : `Select all ${starts.length}`}
      </button>
      <DecideButton label="Release…" ask={{ table, windows }} />
      <DecideButton label="Discard…" ask={{ table, windows, discard: true }} />
    </div>
  );
  const rows = shown.map((window) => [
    <label key="window" class="tick">
      <input
        type="checkbox"
        hidden={!live?.canAct}
        checked={ticked.has(window.startMs)}
        onChange={() => toggle(window.startMs)}
      />
      {clock.period(window)}
    </label>,
    <Badge key="status" level={window.status} />,
    <TableLink key="why" table={table} at={window.startMs}>
      See the verdict
    </TableLink>,
    window.rows,
  ]);
  return (
    <Panel title={table} aside={controls}>
      <Grid columns={['Window', 'Status', 'Evidence', 'Rows']} rows={rows} />
      {more}
    </Panel>
  );
}
