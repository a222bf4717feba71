/** Turns an Open Data Contract Standard v3 file into a contract, and lists each rule that it leaves out. */
import type { Path } from '../checks/check.ts';
import {
  contractError,
  type Locate,
  problemsOf,
  structuralProblems,
  wordIssue,
} from '../contract/problems.ts';
import { butFound } from '../contract/values.ts';
import { type Document, documentSchema } from './document.ts';
import { Draft, type Unenforced } from './draft.ts';
import { addServiceLevels, isTopic } from './latency.ts';
import { addProperty } from './properties.ts';
import { addQuality } from './quality.ts';
import { addPrimaryKey, addRelationships } from './relationships.ts';

/** `where` is file:line. */
export type UnenforcedRule = Omit<Unenforced, 'at'> & { readonly where: string };

export interface Translation {
  /** In the shape of sentinel.yaml. */
  readonly input: Record<string, unknown>;
  /** Finds a place of `input` in the file that it came from. */
  readonly locate: Locate;
  readonly unenforced: UnenforcedRule[];
}

type Settings = Record<string, unknown>;

/** `forFiles`: there are no record timestamps, so a topic with no time column is judged whole. */
export function translateOdcs(
  given: { apiVersion?: unknown },
  locate: Locate,
  forFiles = false,
): Translation {
  const document = parseDocument(given, locate);
  const unenforced: Unenforced[] = [];
  const drafts = document.schema.map((object, index) => new Draft(object, ['schema', index], unenforced));
  const twice = drafts.find((draft, index) => drafts.findIndex(({ name }) => name === draft.name) < index);
  if (twice)
    throw contractError(
      [{ at: twice.at, message: `is the second object named ${twice.name}. Rename one.` }],
      locate,
    );

  addServiceLevels(document, drafts, unenforced);
  for (const draft of drafts) {
    const own = ownSettings(draft.object);
    const isTimed = draft.settings.time ?? own.time ?? (isTopic(draft, document) && !forFiles);
    if (own.static ?? !isTimed) makeStatic(draft);
    addPrimaryKey(draft);
    for (const column of draft.columns) addProperty(draft, column);
    for (const [index, quality] of draft.object.quality.entries())
      addQuality(draft, quality, [...draft.at, 'quality', index]);
    const unique = draft.assertions.find(({ that }) => that.startsWith('UNIQUE('));
    if (unique && !draft.settings.static)
      draft.skip(
        'uniqueness over all time',
        'the table is judged in windows, so a key is compared only with recent ones',
        unique.at,
      );
  }
  for (const draft of drafts) addRelationships(draft, drafts);

  const tables = Object.fromEntries(drafts.map((draft) => [draft.name, tableOf(draft, document)]));
  return {
    input: { ...kafkaOf(document, unenforced), ...ownSettings(document), tables },
    locate: (at) => locate(originOf(at, drafts)),
    unenforced: unenforced.map(({ at, ...rule }) => ({ ...rule, where: locate(at) })),
  };
}

function parseDocument(given: { apiVersion?: unknown }, locate: Locate): Document {
  const refuse = (at: Path, message: string) => contractError([{ at, message }], locate);
  if (!/^v?3(\.|$)/.test(String(given.apiVersion)))
    throw refuse(
      ['apiVersion'],
      `expected version 3 of the Open Data Contract Standard, such as v3.1.0, ${butFound(given.apiVersion)}`,
    );
  const unreadable = [...structuralProblems(given)];
  if (unreadable.length > 0) throw contractError(unreadable, locate);
  const parsed = documentSchema.safeParse(given, { error: wordIssue, reportInput: true });
  if (!parsed.success) throw contractError(problemsOf(parsed.error.issues), locate);
  if (parsed.data.schema.length > 0) return parsed.data;
  throw refuse(
    ['schema'],
    'lists no object, so this data contract has nothing to check. Add the tables or topics.',
  );
}

function makeStatic(draft: Draft): void {
  if (draft.settings.freshness)
    draft.skip('SLA latency', 'the table is judged whole, with no time column', draft.at);
  for (const key of ['time', 'window', 'freshness']) delete draft.settings[key];
  draft.settings.static = true;
}

/** The custom property `sentinel` holds settings that the standard has no words for. */
function ownSettings({ customProperties }: Pick<Document, 'customProperties'>): Settings {
  const value = customProperties.find(({ property }) => property === 'sentinel')?.value;
  return typeof value === 'object' && value !== null ? (value as Settings) : {};
}

function tableOf({ name, object, settings, assertions, used }: Draft, { team }: Document): Settings {
  const own = ownSettings(object);
  const topic = (object.physicalName ?? name).replace(/[^\w.-]+/g, '_');
  const owner =
    team.name ?? team.members.find(({ role, dateOut }) => /owner/i.test(role ?? '') && !dateOut)?.username;
  const optional = [...used]
    .filter(({ required, property }) => !required && !property.primaryKey)
    .map((column) => column.name);
  const assert = [
    ...assertions.map(({ that, severity }) => ({ that, severity })),
    ...[own.assert ?? []].flat(),
  ];
  return {
    ...(topic !== name && { topic }),
    ...(owner && { owner }),
    // Only what the file asks for is checked, so the learned checks are off.
    ...(!settings.static && { volume: false, freshness: false }),
    ...settings,
    ...(optional.length > 0 && { optional: [...new Set(optional)] }),
    ...own,
    ...(assert.length > 0 && { assert }),
  };
}

function kafkaOf({ servers }: Document, unenforced: Unenforced[]): Settings {
  const kafka = servers.filter(({ type }) => type === 'kafka');
  if (kafka.length === 0) return {};
  const brokers = kafka[0].host?.split(',').map((broker) => broker.trim()) ?? [''];
  if (kafka.length === 1 && brokers.every((broker) => /^[\w.-]+:\d+$/.test(broker)))
    return { kafka: { brokers } };
  unenforced.push({
    rule: 'servers',
    why: 'they do not name one Kafka cluster as host:port. Give --brokers',
    at: ['servers'],
  });
  return {};
}

function originOf([top, table, key, index]: Path, drafts: readonly Draft[]): Path {
  const draft = top === 'tables' ? drafts.find(({ name }) => name === table) : undefined;
  if (!draft) return [top === 'kafka' ? 'servers' : 'customProperties'];
  return (key === 'assert' && draft.assertions[Number(index)]?.at) || draft.at;
}
