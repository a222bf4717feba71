/** A policy card as a contract writes it. Every key is optional, because a card may extend another. */
import { z } from 'zod';
import { columnName, duration, scalar, settings, share } from '../contract/values.ts';
import { SEVERITIES, type Severity } from '../events.ts';
import { ACTIONS, type Action } from '../policy/actions.ts';

const AUDIT_CHANNEL = /^(chain|replay|manifest|topic:(?!\.\.?$)[\w.-]{1,249})$/;

function bySeverity<Value extends z.ZodType>(value: (severity: string) => Value, what: string) {
  const key = (severity: string) =>
    value(severity).optional().describe(`${what} ${severity}. Default: none.`);
  return { S0: key('S0'), S1: key('S1'), S2: key('S2'), S3: key('S3') };
}

function orOff<Value extends z.ZodType>(value: Value, description: string) {
  return z
    .union([z.literal(false), value])
    .optional()
    .describe(`${description} False removes an inherited one. Default: none.`);
}

function actionsOf(severity: string) {
  const known = Object.keys(ACTIONS).filter((action) =>
    ACTIONS[action as Action].some((each) => each === severity),
  );
  const expected =
    known.length > 0 ? `an action of ${severity} (${known.join(', ')})` : 'no action, since S0 is only shown';
  return z.array(scalar(expected, (text) => (known.includes(text) ? (text as Action) : undefined)));
}

const assertion = z.union(
  [
    z.literal(false),
    z.string().transform((that) => ({ that })),
    settings({
      that: z.string().optional().describe('The assertion. Default: the inherited one.'),
      severity: z
        .enum(SEVERITIES)
        .optional()
        .describe("What a failure counts as. Default: the assertion's own."),
    }),
  ],
  { error: 'expected an assertion, settings for one, or false.' },
);

const MEASURES = {
  errorRate: orOff(
    settings({
      ...bySeverity(() => share, 'The share above which it is'),
      where: z
        .string()
        .optional()
        .describe('A CEL condition that marks a row as an error. Default: only unreadable records are.'),
    }),
    'Limits on the share of records that are errors.',
  ),
  latency: orOff(
    settings({
      ...bySeverity(() => duration, 'The latency above which it is'),
      quantile: z.number().gt(0).max(1).optional().describe('The quantile that is limited. Default 0.99.'),
      column: columnName
        .optional()
        .describe("A column in milliseconds. Default: the record's timestamp less its event time."),
    }),
    'Limits on a quantile of latency.',
  ),
  freshnessAge: orOff(
    settings(bySeverity(() => duration, 'The age above which it is')),
    'Limits on the age of the newest row.',
  ),
};

type AnyThreshold = typeof assertion | (typeof MEASURES)[keyof typeof MEASURES];

/** The type that zod infers has keys at odds with its index signature, which no declaration file may state. */
const thresholds = z.object(MEASURES).catchall(assertion) as z.ZodType as z.ZodType<
  Record<string, NonNullable<z.output<AnyThreshold>>>,
  Record<string, z.input<AnyThreshold>>
>;

export const cardSettings = settings({
  extends: z.string().optional().describe('The card that it starts from. Default: none.'),
  name: z
    .string()
    .optional()
    .describe('Shown in reasons. Default: its key under `cards`, or the name of the card that it extends.'),
  scene: z.string().optional().describe('What it is for, in words. Default: none.'),
  window: duration
    .optional()
    .describe("The span that its thresholds are judged over. Default: the table's window."),
  step: duration.optional().describe('How often a rolling `window` is judged. Default: it does not roll.'),
  thresholds: thresholds
    .optional()
    .describe('Assertions, each under a name of your choice, and the three limits below. Default: none.'),
  actions: settings(bySeverity(actionsOf, 'What is done at'))
    .optional()
    .describe('Actions by severity. Default: none.'),
  weight: z
    .number()
    .min(0)
    .max(1)
    .optional()
    .describe('The header `sentinel.weight` of tagged rows. Default 0.5.'),
  clearAfter: z
    .union([z.literal('never'), z.int().min(1)], { error: 'expected a number of windows, or never.' })
    .optional()
    .describe("Unless the table sets its own. Default: the contract's."),
  audit: z
    .array(
      scalar('chain, replay, manifest or topic:NAME', (text) =>
        AUDIT_CHANNEL.test(text) ? text : undefined,
      ),
    )
    .optional()
    .describe('Audit channels. Default: `chain`, which is always written.'),
  notes: z.string().optional().describe('For people. Default: none.'),
});

export type Card = z.output<typeof cardSettings>;
export type CardInput = z.input<typeof cardSettings>;
export type Measures = {
  [Key in keyof typeof MEASURES]: Exclude<z.output<(typeof MEASURES)[Key]>, false | undefined>;
};
export type Threshold = { that?: string; severity?: Severity };

export function isMeasure(name: string): name is keyof Measures {
  return Object.hasOwn(MEASURES, name);
}

export const cardKey = z
  .union([z.string().transform((name): Card => ({ extends: name, name })), cardSettings], {
    error: "expected a card's name, or a card.",
  })
  .optional()
  .describe('A policy card: by its name, or written here with the keys of `cards`. Default: none.');

export const cardsKey = z
  .record(z.string(), cardSettings)
  .default({})
  .describe('Policy cards of your own, by name.');
