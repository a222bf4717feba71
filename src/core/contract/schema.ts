import { z } from 'zod';
import { declarationKeys } from '../assertions/declarations.ts';
import { cardKey, cardsKey } from '../cards/card.ts';
import { CHECK_KINDS } from '../checks/registry.ts';
import { lineageSettings } from '../lineage/settings.ts';
import { auditSettings } from './audit.ts';
import { calendarSettings } from './calendar.ts';
import { kafkaSettings } from './kafka.ts';
import { notifySettings, pagerSettings } from './notify.ts';
import { pipelineKeys } from './pipeline.ts';
import { registrySettings } from './registry.ts';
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
  calendar: calendarSettings.optional().describe('Holidays and month ends, in `timezone`. Default: none.'),
  timezone: timezone.optional().describe('For days, months, slots and times without a zone. Default UTC.'),
  window: windowSize.optional().describe('The length of the windows that are judged. Default 15m.'),
  grace: duration
    .optional()
    .describe('How far behind the newest row of its partition a row may be. Default 5m.'),
  idle: duration.optional().describe('The silence after which the clock closes windows. Default: learned.'),
  clearAfter: clearAfter.optional().describe('Healthy windows that end a quarantine, or never. Default 4.'),
  gate: z
    .boolean()
    .optional()
    .describe('Copy judged rows to `<topic>.clean` and `<topic>.quarantine`. Default false.'),
};

const checkOptions = Object.fromEntries(
  Object.entries(CHECK_KINDS).map(([key, kind]) => [key, kind.options]),
) as {
  [Key in keyof typeof CHECK_KINDS]: (typeof CHECK_KINDS)[Key]['options'];
};

const tableKeys = {
  topic: topicName.optional().describe("The topic that holds its rows. Default: the table's name."),
  schema: z
    .union([z.string().transform((path) => [path]), z.array(z.string()).min(1)], {
      error: 'expected a path or a list of them.',
    })
    .optional()
    .describe(
      'An .avsc file, relative to the contract; or a list or folder of versions, the newest last. Default: the schema that each record names; inferred for files.',
    ),
  framing: z
    .enum(['auto', 'none', 'single-object', 'confluent', 'apicurio'])
    .default('auto')
    .describe('What stands before the Avro body in a record.'),
  format: z
    .enum(['auto', 'avro', 'json'])
    .default('auto')
    .describe(
      "How a record's value is written. `auto` takes it for JSON if it starts as an object and no Avro schema claims it.",
    ),
  envelope: z
    .enum(['debezium', 'upsert'])
    .optional()
    .describe(
      'For a change feed, where a row may replace or delete an earlier one. Default: every record is a new row.',
    ),
  keyFormat: z
    .enum(['auto', 'text', 'json', 'avro', 'long', 'int'])
    .default('auto')
    .describe("How a record's key is written, for `$key` columns and the deletes of an upsert topic."),
  keySchema: z
    .string()
    .optional()
    .describe('An .avsc file for record keys. Default: the schema that each key names.'),
  owner: z.string().optional().describe('Named in alerts. Default: none.'),
  showValues: columnList.optional().describe('Columns whose values may appear in alerts. Default: none.'),
  static: z.boolean().default(false).describe('A lookup table: no windows, one verdict.'),
  time: columnName.optional().describe("The event-time column. Default: the record's timestamp."),
  key: columnList
    .optional()
    .describe('The columns that identify a row, for duplicates and references. Default: none.'),
  by: columnList
    .optional()
    .describe(
      'The columns that split it into segments, each with its own baselines. Alerts name them. Default: none.',
    ),
  optional: columnList
    .optional()
    .describe('Columns that the data may lack altogether. They then read as null. Default: none.'),
  card: cardKey,
  keepKeys: duration.optional().describe('How long its keys count as parents. Default: for ever.'),
  seedKeys: z.string().optional().describe('A file of rows whose keys count as parents too. Default: none.'),
  ...pipelineKeys,
  ...inherited,
  file: settings({
    delimiter: z
      .string()
      .min(1)
      .optional()
      .describe('Between CSV cells. Default: found from the first lines.'),
    decimal: z.enum(['.', ',']).optional().describe('The decimal mark. Default: found from the values.'),
    dateOrder: z
      .enum(['dmy', 'mdy'])
      .optional()
      .describe('How to read 01/02/2024. Default: found from the values.'),
    nullValues: z
      .array(z.string())
      .optional()
      .describe('Texts that count as null, besides an empty CSV cell. Default: none.'),
    encoding: z.string().optional().describe('A WHATWG name such as windows-1252. Default utf-8.'),
  })
    .default({})
    .describe("How to read the table's files."),
  ...declarationKeys,
  ...checkOptions,
};

const table = settings(tableKeys, new Map([['orphans', 'Orphans are watched under "references".']]));

const topKeys = {
  name: topicName.default('sentinel').describe('Scopes groups, transactional ids and state; stamps events.'),
  kafka: kafkaSettings
    .optional()
    .describe('The cluster to use. Default: the embedded log, in .sentinel beside the contract.'),
  registry: registrySettings
    .optional()
    .describe('A Confluent-compatible or Apicurio schema registry. Default: none.'),
  topics: settings({
    verdicts: topicName.default('sentinel.verdicts').describe('One verdict per table and window.'),
    alert: topicName.default('alert').describe('Incidents opened, escalated and resolved.'),
    quarantine: topicName
      .default('topic_quarantine')
      .describe('CRITICAL windows, clearings, undecodable records and releases.'),
    notices: topicName.default('sentinel.notices').describe('What no verdict shows, such as lost offsets.'),
    schemas: topicName.default('sentinel.schemas').describe('Writer schemas, when there is no registry.'),
  })
    .prefault({})
    .describe('The names of the topics that it writes.'),
  events: z.enum(['json', 'avro']).default('json').describe('The format of verdicts and events on topics.'),
  notify: notifySettings,
  pager: pagerSettings,
  cards: cardsKey,
  audit: auditSettings
    .prefault({})
    .describe('How releases are signed, and where the audit log of files is kept.'),
  lineage: lineageSettings,
  history: duration.optional().describe('How far back a replay can go. Default 14d.'),
  ...inherited,
  tables: z
    .record(
      z.string(),
      table.nullable().transform((given) => given ?? table.parse({})),
    )
    .refine((tables) => Object.keys(tables).length > 0, 'lists no table. Add one.')
    .describe('Each table by its name.'),
};

export const contractSchema = settings(
  topKeys,
  new Map(Object.keys(tableKeys).map((key) => [key, 'It belongs under a table.'])),
);

/** A contract as a program writes it: the same shape as sentinel.yaml. */
export type ContractInput = z.input<typeof contractSchema>;
export type ContractSettings = z.output<typeof contractSchema>;
export type TableSettings = z.output<typeof table>;
