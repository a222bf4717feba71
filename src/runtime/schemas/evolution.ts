/**
 * With no schema file, a column that a writer lacks is defined by the first version of the subject that has it.
 * Versions are only ever added, so unlike the latest version, that one is the same for a replay.
 */
import { canonicalForm } from '../../codecs/avro/canonical.ts';
import { columnsOfType } from '../../codecs/avro/columns.ts';
import { type AvroType, branchesOf, type RecordType } from '../../codecs/avro/model.ts';
import { hasColumn } from '../../core/contract/contract.ts';

/** The writer's schema plus the fields that later versions brought for `columns`; undefined if there are none. */
export async function withLaterFields(
  writer: AvroType,
  columns: readonly string[],
  versions: AsyncIterable<AvroType>,
): Promise<AvroType | undefined> {
  let lacking = missingFrom(writer, columns);
  if (lacking.length === 0 || !onlyRecord(writer)) return undefined;
  const form = canonicalForm(writer);
  let reader: AvroType | undefined;
  let afterWriter = false;
  for await (const version of versions) {
    const still = missingFrom(version, lacking);
    // A column that an earlier version had has vanished, and no default should hide that.
    for (const column of afterWriter ? lacking : []) {
      if (!still.includes(column)) reader = graft(reader ?? writer, version, column);
    }
    lacking = still;
    if (lacking.length === 0) break;
    afterWriter ||= canonicalForm(version) === form;
  }
  return reader;
}

function missingFrom(type: AvroType, columns: readonly string[]): string[] {
  const available = columnsOfType(type);
  return columns.filter((column) => !hasColumn(available, column));
}

/** `base` with the first field on the path that only `later` has. */
function graft(base: AvroType, later: AvroType, path: string): AvroType {
  const record = onlyRecord(base);
  const field = onlyRecord(later)?.fields.find(({ column }) => `${path}.`.startsWith(`${column}.`));
  if (!record || !field) return base;
  const own = record.fields.find(({ column }) => column === field.column);
  const grafted = own
    ? { ...own, type: graft(own.type, field.type, path.slice(own.column.length + 1)) }
    : field;
  const grown = {
    ...record,
    fields: [...record.fields.filter((each) => each !== own), grafted],
    empty: false,
  };
  if (base.kind !== 'union') return grown;
  return { kind: 'union', branches: base.branches.map((branch) => (branch === record ? grown : branch)) };
}

function onlyRecord(type: AvroType): RecordType | undefined {
  const records = branchesOf(type).filter((branch) => branch.kind === 'record');
  return records.length === 1 ? records[0] : undefined;
}
