import { z } from 'zod';
import { CHECK_KINDS } from '../checks/registry.ts';
import { columnList, columnName, duration, scalar, settings, timezone, windowSize } from './values.ts';

/** Kafka's rule for topic names, which contract and table names become part of. */
export const TOPIC_NAME = /^(?!\.\.?$)[\w.-]{1,249}$/;

const topicName = scalar('a name made of letters, digits, ".", "_" and "-"', (text) =>
  TOPIC_NAME.test(text) ? text : undefined,
);

const clearAfter = scalar('a number of windows, or never', (text) =>
  text === 'never' ? Infinity : /^[1-9]\d*$/.test(text) ? Number(text) : undefined,
);

/** Set at the top, and overridden by a table. */
const inherited = {
  timezone: timezone.optional().describe('For days, months, slots and times without a zone. Default UTC.'),
  window: windowSize.optional().describe('Default 15m.'),
  grace: duration
    .optional()
    .describe('How far behind the newest row of its partition a row may be. Default 5m.'),
  idle: duration.optional().describe('The silence after which the clock closes windows. Default: learned.'),
  clearAfter: clearAfter.optional().describe('Healthy windows that end a quarantine, or never. Default 4.'),
  gate: z.boolean().optional().describe('Copy judged rows to <topic>.clean and <topic>.quarantine.'),
};

const checkOptions = Object.fromEntries(
  Object.entries(CHECK_KINDS).map(([key, kind]) => [key, kind.options]),
) as {
  [Key in keyof typeof CHECK_KINDS]: (typeof CHECK_KINDS)[Key]['options'];
};

const table = settings({
  topic: topicName.optional().describe("Default: the table's name."),
  schema: z.string().optional().describe('An .avsc file, relative to the contract.'),
  framing: z.enum(['auto', 'none', 'single-object', 'confluent']).default('auto'),
  owner: z.string().optional().describe('Named in alerts.'),
  static: z.boolean().default(false).describe('A lookup table: no windows, one verdict.'),
  time: columnName.optional().describe("The event-time column. Default: the record's timestamp."),
  key: columnList.optional(),
  keepKeys: duration.optional().describe('How long its keys count as parents. Default: for ever.'),
  seedKeys: z.string().optional().describe('A file of rows whose keys count as parents too.'),
  ...inherited,
  file: settings({
    delimiter: z.string().min(1).optional(),
    decimal: z.enum(['.', ',']).optional(),
    dateOrder: z.enum(['dmy', 'mdy']).optional(),
    nullValues: z.array(z.string()).optional(),
    encoding: z.string().optional(),
  })
    .default({})
    .describe("How to read the table's files."),
  ...checkOptions,
});

export const contractSchema = settings({
  name: topicName.default('sentinel').describe('Scopes groups, transactional ids and state; stamps events.'),
  kafka: settings({
    brokers: z.union([z.string().transform((list) => [list]), z.array(z.string()).min(1)], {
      error: 'expected a list such as ["localhost:9092"].',
    }),
    sessionTimeout: duration.optional().describe('How long a silent instance keeps its tables. Default 10s.'),
  })
    .optional()
    .describe('Omit for the embedded log.'),
  registry: settings({ url: z.string() }).optional(),
  topics: settings({
    verdicts: topicName.default('sentinel.verdicts'),
    alert: topicName.default('alert'),
    quarantine: topicName.default('topic_quarantine'),
    notices: topicName.default('sentinel.notices'),
    schemas: topicName.default('sentinel.schemas'),
  }).prefault({}),
  events: z.enum(['json', 'avro']).default('json').describe('The format of verdicts and events on topics.'),
  history: duration.optional().describe('How far back a replay can go. Default 14d.'),
  ...inherited,
  tables: z
    .record(z.string(), table)
    .refine((tables) => Object.keys(tables).length > 0, 'lists no table. Add one.'),
});

/** A contract as a program writes it: the same shape as sentinel.yaml. */
export type ContractInput = z.input<typeof contractSchema>;
export type ContractSettings = z.output<typeof contractSchema>;
export type TableSettings = z.output<typeof table>;
