/** The contract's `lineage.openlineage` and `lineage.datahub` keys. */
import { z } from 'zod';
import { secret } from '../contract/kafka.ts';
import { duration, scalar, settings } from '../contract/values.ts';

const text = (expected: string) => scalar(expected, (given) => given || undefined);

export function texts(expected: string) {
  const one = text(expected);
  return z.union([one.transform((value) => [value]), z.array(one)], {
    error: `expected ${expected} or a list of them.`,
  });
}

export const urn = scalar(
  'a DataHub URN such as "urn:li:mlModel:(urn:li:dataPlatform:mlflow,churn,PROD)"',
  (given) => (/^urn:li:[a-zA-Z]+:.+$/.test(given) ? given : undefined),
);

const server = {
  token: secret.optional().describe('A bearer token. Default: none.'),
  timeout: duration.optional().describe('How long to wait for an answer. Default 10s.'),
};

const openLineage = settings({
  events: texts('a path')
    .optional()
    .describe('Files, folders or globs of events to read the graph from. Default: none.'),
  url: z
    .string()
    .optional()
    .describe(
      'Where `lineage publish` posts quality facets. With no path, `/api/v1/lineage` is added. Default: nowhere.',
    ),
  ...server,
  file: text('a path').optional().describe('A file that `lineage publish` appends them to. Default: none.'),
  namespace: text('a namespace')
    .optional()
    .describe(
      "That of the contract's topics. Default: `kafka://` and the first broker; in reading, any such.",
    ),
});

const dataHub = settings({
  url: z.string().describe(`The root of its metadata service (GMS). It may hold \${NAME}.`),
  ...server,
  platform: text('a platform').default('kafka').describe("That of the contract's topics."),
  instance: text('a platform instance').optional().describe('Their platform instance. Default: none.'),
  env: text('an environment such as PROD').default('PROD').describe('Their environment.'),
  read: z.boolean().default(true).describe('Whether to take the graph from it.'),
  write: z.boolean().default(true).describe('Whether `lineage publish` and `mesh` write to it.'),
});

export const openLineageSettings = openLineage.optional().describe('OpenLineage, in and out. Default: none.');
export const dataHubSettings = dataHub.optional().describe('A DataHub to read and write. Default: none.');

export type OpenLineageSettings = z.output<typeof openLineage>;
export type DataHubSettings = z.output<typeof dataHub>;
