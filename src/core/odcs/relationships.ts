/** Primary and foreign keys. */
import type { Path } from '../checks/check.ts';
import { type Column, type Draft, quoted } from './draft.ts';

export function addPrimaryKey(draft: Draft): undefined {
  const position = ({ property }: Column): number =>
    Math.max(property.primaryKeyPosition ?? 0, 0) || Number.MAX_SAFE_INTEGER;
  const key = draft.columns
    .filter(({ property }) => property.primaryKey)
    .sort((a, b) => position(a) - position(b));
  if (key.length === 0) return;
  const at = [...key[0].at, 'primaryKey'];
  if (key.some(({ inArray }) => inArray))
    return draft.skip('primaryKey', 'a part of it lies in an array', at);
  // The assertion is exact, where the check that a key turns on allows a share of duplicates.
  Object.assign(draft.settings, { key: key.map(({ name }) => name), duplicates: false });
  draft.assert(`UNIQUE(${quoted(...key)})`, key, at);
  for (const part of key) draft.assert(`NOT_NULL(${quoted(part)})`, [part], [...part.at, 'primaryKey']);
}

export function addRelationships(draft: Draft, drafts: readonly Draft[]): void {
  for (const [index, { from = [], to }] of draft.object.relationships.entries()) {
    const own = from.map((reference) => resolve(reference, [draft])?.column);
    addForeignKey(draft, own, to, drafts, [...draft.at, 'relationships', index]);
  }
  for (const column of draft.columns) {
    for (const [index, { to }] of column.property.relationships.entries())
      addForeignKey(draft, [column.inArray ? undefined : column], to, drafts, [
        ...column.at,
        'relationships',
        index,
      ]);
  }
}

function addForeignKey(
  draft: Draft,
  own: readonly (Column | undefined)[],
  to: readonly string[],
  drafts: readonly Draft[],
  at: Path,
): undefined {
  const skip = (why: string): undefined =>
    draft.skip(`relationship to ${to.join(', ')}`, why, at, own.length === 1 ? own[0] : undefined);
  const targets = to.map((reference) => resolve(reference, drafts));
  if (!targets.every((target) => target !== undefined)) return skip('its target is not in this file');
  const parent = targets[0].draft;
  if (
    !own.every((column) => column !== undefined) ||
    own.length !== to.length ||
    targets.some((each) => each.draft !== parent)
  )
    return skip('it does not pair columns of this object with as many of one other');

  const names = targets.map(({ column }) => column.name);
  parent.settings.key ??= names;
  parent.settings.duplicates = false;
  const key = [parent.settings.key].flat().map(String);
  if (key.length !== names.length || !key.every((name) => names.includes(name)))
    return skip(`a table is referred to by one key, and that of ${parent.name} is [${key.join(', ')}]`);
  const child = key.map((name) => own[names.indexOf(name)]);
  const parts = key.map((name) => JSON.stringify(`${parent.name}.${name}`)).join(', ');
  draft.assert(`FK([${quoted(...child)}] -> [${parts}])`, child, at);
}

/** A reference is `object.property` by name, or `schema/OBJECT/properties/PROPERTY` by id. */
export function resolve(
  reference: string,
  drafts: readonly Draft[],
): { draft: Draft; column: Column } | undefined {
  const [, objectId, ids] = /^#?\/?schema\/([^/]+)\/properties\/(.+)$/.exec(reference) ?? [];
  for (const draft of drafts) {
    const { id, name, physicalName = name } = draft.object;
    const prefix = [name, physicalName].find((each) => reference.startsWith(`${each}.`));
    const column =
      objectId === (id ?? name)
        ? draft.columns.find(
            ({ idPath, inArray }) => !inArray && idPath === ids.replaceAll('/properties/', '.'),
          )
        : prefix && draft.find(reference.slice(prefix.length + 1));
    if (column) return { draft, column };
  }
  return undefined;
}
