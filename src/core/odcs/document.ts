/** The parts of an Open Data Contract Standard v3 file that bear on checking. The rest is let through unread. */
import { z } from 'zod';

const list = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
const name = z.union([z.string().min(1), z.number().transform(String)], { error: 'expected a name.' });
const references = z.union([z.string().transform((one) => [one]), z.array(z.string()).min(1)], {
  error: 'expected a reference such as orders.id, or a list of them.',
});

const quality = z.looseObject({
  type: z.string().optional(),
  metric: z.string().optional(),
  rule: z.string().optional(),
  arguments: z.record(z.string(), z.unknown()).nullish(),
  unit: z.string().optional(),
  severity: z.string().optional(),
});

const relationship = z.looseObject({ from: references.optional(), to: references });
const customProperties = list(
  z.looseObject({ property: z.string().optional(), value: z.unknown().optional() }),
);

const element = {
  id: z.string().optional(),
  physicalName: name.optional(),
  physicalType: z.string().optional(),
  quality: list(quality),
  relationships: list(relationship),
};

const plainProperty = z.looseObject({
  ...element,
  name: name.optional(),
  logicalType: z.string().optional(),
  logicalTypeOptions: z.record(z.string(), z.unknown()).nullish(),
  required: z.boolean().optional(),
  unique: z.boolean().optional(),
  primaryKey: z.boolean().optional(),
  primaryKeyPosition: z.number().optional(),
});

export type Property = z.output<typeof plainProperty> & { properties: Property[]; items?: Property };

const property: z.ZodType<Property> = z.lazy(() =>
  plainProperty.extend({ properties: list(property), items: property.optional() }),
);

const schemaObject = z.looseObject({ ...element, name, properties: list(property), customProperties });

const sla = z.looseObject({
  property: z.string(),
  value: z.unknown().optional(),
  unit: z.string().optional(),
  element: z.string().optional(),
});

const members = list(
  z.looseObject({
    username: z.string().optional(),
    role: z.string().optional(),
    dateOut: z.unknown().optional(),
  }),
);

export const documentSchema = z.looseObject({
  schema: list(schemaObject),
  servers: list(
    z.looseObject({
      type: z.string().optional(),
      host: z.string().optional(),
      format: z.string().optional(),
    }),
  ),
  slaDefaultElement: z.string().optional(),
  slaProperties: list(sla),
  // A list before v3.1.
  team: z.union([
    members.transform((listed) => ({ name: undefined, members: listed })),
    z.looseObject({ name: z.string().optional(), members }),
  ]),
  customProperties,
});

export type Document = z.output<typeof documentSchema>;
export type SchemaObject = z.output<typeof schemaObject>;
export type Quality = z.output<typeof quality>;

export function isOdcs(input: unknown): input is { apiVersion?: unknown } {
  if (typeof input !== 'object' || input === null || 'tables' in input) return false;
  return 'apiVersion' in input || ('kind' in input && input.kind === 'DataContract');
}
