import { type AvroType, branchesOf } from './model.ts';
import { parseSchema } from './parse-schema.ts';

/** Types that share names can spell out to billions of paths. Past these, a record is listed as `path.*`. */
export const MAX_LISTED = 100_000;
export const MAX_LISTED_DEPTH = 64;

/** The column paths of an Avro JSON schema. `path.*` stands for a map's keys or a repeating type's fields. */
export function columnsOf(schema: unknown): string[] {
  return columnsOfType(parseSchema(schema));
}

export function columnsOfType(root: AvroType): string[] {
  const paths: string[] = [];
  const parents = new Set<AvroType>();
  const visit = (type: AvroType, prefix: string): void => {
    for (const branch of branchesOf(type)) {
      if (branch.kind !== 'record' && branch.kind !== 'map') continue;
      const full = paths.length >= MAX_LISTED || parents.size >= MAX_LISTED_DEPTH;
      if (branch.kind === 'map' || parents.has(branch) || full) {
        paths.push(`${prefix}*`);
        continue;
      }
      parents.add(branch);
      for (const field of branch.fields) {
        paths.push(prefix + field.column);
        visit(field.type, `${prefix}${field.column}.`);
      }
      parents.delete(branch);
    }
  };
  visit(root, '');
  return [...new Set(paths)];
}
