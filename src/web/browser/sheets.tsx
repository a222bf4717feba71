/** The results of the command that wrote a report. */
import type { Sheet } from '../model.ts';
import { Badge, Code, Grid, Panel, useFirst } from './parts.tsx';
import { useScene } from './scene.ts';

const LISTED = 100;

export function SheetsView() {
  return (
    <>
      <h1>Results</h1>
      {useScene().sheets.map((sheet) => (
        <SheetPanel key={sheet.title} sheet={sheet} />
      ))}
    </>
  );
}

function SheetPanel({ sheet: { title, note, columns, rows, code } }: { sheet: Sheet }) {
  const [shown, more] = useFirst(rows, LISTED);
  const cells = shown.map((row) =>
    row.map((cell) =>
      cell === 'MISSED' ? (
        <Badge key={cell} level="critical">
          {cell}
        </Badge>
      ) : (
        cell
      ),
    ),
  );
  return (
    <Panel title={title}>
      {note && <p class="muted">{note}</p>}
      {rows.length > 0 && <Grid columns={columns} rows={cells} />}
      {more}
      {code && <Code label="lines for the contract" text={code} />}
    </Panel>
  );
}
