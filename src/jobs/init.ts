/** Reads files or topics, and writes a contract that suits them. */
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { type Contract, parseContract } from '../core/contract/contract.ts';
import type { ContractInput } from '../core/contract/schema.ts';
import { readYaml } from '../core/contract/yaml.ts';
import { SentinelError } from '../core/errors.ts';
import { contractText } from '../core/profile/contract-text.ts';
import { type Draft, isUnreadable } from '../core/profile/draft.ts';
import { confirmKey, datingColumns } from '../core/profile/key.ts';
import { draftOf, proposeDrift } from '../core/profile/propose.ts';
import { quieten } from '../core/profile/quieten.ts';
import { addReferences, mayBeParent, type Parent } from '../core/profile/references.ts';
import type { Sample } from '../core/profile/sample.ts';
import type { ColumnRequest } from '../core/rows.ts';
import { Zone } from '../core/time/zone.ts';
import { type FilesOptions, withFiles } from './files.ts';
import { type Borrowed, borrow } from './init-borrow.ts';
import { fileSource } from './init-files.ts';
import { cellsFor, observe, type Source } from './init-source.ts';
import { topicSources } from './init-topics.ts';
import { type BusOptions, connect, type Listeners } from './workspace.ts';

const MOST_TABLES = 100;
const MOST_KEY_ROWS = 3_000_000;

export interface InitOptions extends Partial<FilesOptions>, BusOptions, Pick<Listeners, 'onProgress'> {
  /** Names, or patterns in which * stands for any text. */
  readonly topics?: readonly string[];
  readonly registry?: string;
  readonly timezone?: string;
  /** The path of a contract whose `kafka` and `registry` settings are used and copied. */
  readonly contract?: string;
  /** Where to write the contract. Without it, nothing is written. */
  readonly output?: string;
  /** Overwrite `output`. */
  readonly force?: boolean;
}

export interface InferredTable {
  readonly table: string;
  /** Null for files. */
  readonly topic: string | null;
  /** The rows of the sample. */
  readonly rows: number;
  readonly static: boolean;
  /** Null for the record's timestamp, or none. */
  readonly time: string | null;
  readonly window: string | null;
  readonly key: readonly string[] | null;
  readonly references: readonly { columns: readonly string[]; to: string; orphanRate: number }[];
  readonly nulls: readonly string[];
  readonly drift: readonly string[];
  /** What was read, and what was left out. */
  readonly notes: readonly string[];
}

export interface InitResult {
  readonly type: 'contract';
  /** The commented YAML. */
  readonly text: string;
  /** The same, in the form that the other jobs take. */
  readonly contract: ContractInput;
  readonly timezone: string;
  readonly tables: readonly InferredTable[];
  /** Topics that were left out, because none of their records could be decoded. */
  readonly unreadable: readonly string[];
}

export function init(options: InitOptions): Promise<InitResult> {
  return withFiles({ files: options.files ?? {} }, () => inferContract(options, 'to keep'));
}

/** It leaves the copies of any pipes open, for a check to read next. */
export async function inferContract(
  options: InitOptions,
  use: 'to keep' | 'to check once',
): Promise<InitResult> {
  const { files = {}, topics = [], output, force } = options;
  if (Object.keys(files).length + topics.length === 0)
    throw new SentinelError('usage', 'There is nothing to read. Name files, or topics with --topic.');
  if (options.timezone !== undefined && !Zone.isValid(options.timezone))
    throw new SentinelError('usage', `"${options.timezone}" is no time zone. Give one such as Europe/Paris.`);
  if (output !== undefined && !force && existsSync(output)) throw alreadyThere(output);

  const borrowed = await borrow(options);
  const bus = topics.length > 0 ? await connect(borrowed.contract, options) : undefined;
  let drafts: Draft[];
  try {
    const sources: Source[] = [];
    for (const [name, paths] of Object.entries(files))
      sources.push(await fileSource(name, [paths].flat(), borrowed));
    if (bus) sources.push(...(await topicSources(bus, topics, borrowed, MOST_TABLES)));
    drafts = await infer(sources, borrowed, options);
  } finally {
    await bus?.close();
  }

  // Someone who checks a table once wants to hear of the duplicates that it has now.
  if (use === 'to check once')
    for (const draft of drafts) if (draft.timing.static) draft.duplicates = undefined;
  const readable = drafts.filter(({ seen }) => !isUnreadable(seen));
  if (readable.length === 0)
    throw new SentinelError('schema', drafts.map(({ seen }) => seen.notes.join(' ')).join('\n'));
  const { timezone, top } = borrowed;
  const text = contractText(drafts, withFreeTopics(top, borrowed.contract, readable), timezone);
  // Nothing is written that would not load.
  parseContract(text, output ?? 'contract', (path) => path);
  if (output !== undefined) await save(output, text, force);
  const contract = readYaml(text, 'contract').input as ContractInput;
  return {
    type: 'contract',
    text,
    contract,
    timezone: timezone.value,
    tables: readable.map(describe),
    unreadable: drafts.filter(({ seen }) => isUnreadable(seen)).flatMap(({ seen }) => seen.topic ?? []),
  };
}

async function infer(
  sources: readonly Source[],
  borrowed: Borrowed,
  { onProgress }: InitOptions,
): Promise<Draft[]> {
  const timezone = borrowed.timezone.value;
  const twice = sources.find(({ name }, at) => sources.findIndex((other) => other.name === name) < at);
  if (twice)
    throw new SentinelError(
      'usage',
      `Two tables would be named "${twice.name}". Name the file as TABLE=PATH.`,
    );
  const drafts: Draft[] = [];
  let done = 0;
  for (const source of sources) {
    onProgress?.({ task: `sampling ${source.name}`, done, unit: 'rows' });
    const seen = await observe(source, sources.length);
    drafts.push(draftOf(seen, Date.now()));
    done += seen.sample.records;
  }
  const parents: Parent[] = [];
  for (const [at, draft] of drafts.entries()) {
    const isParent = mayBeParent(draft, drafts);
    const sample = await widen(draft, sources[at], isParent, sources.length);
    const key = draft.key.value;
    if (key && isParent) parents.push({ draft, key, sample });
  }
  addReferences(drafts, parents);
  for (const draft of drafts) {
    onProgress?.({ task: `trying checks on ${draft.seen.name}`, done, unit: 'rows' });
    proposeDrift(draft);
    quieten(draft, parents, timezone, Date.now());
  }
  return drafts;
}

/** Reads keys from more rows than the sample has: they may repeat only later, and children refer to old ones. */
async function widen(draft: Draft, source: Source, isParent: boolean, tables: number): Promise<Sample> {
  const { seen, timing } = draft;
  const key = draft.key.value;
  if (!key || seen.sample.complete || (seen.recordKey && !isParent)) return seen.sample;
  const keyed = [...new Set([...key, ...datingColumns(seen)])];
  const columns: ColumnRequest[] = keyed.map((column) => ({ column, as: 'key' }));
  if (isParent && timing.time.value !== null) columns.push({ column: timing.time.value, as: 'time' });
  const wider = await source.read(columns, Math.min(MOST_KEY_ROWS, cellsFor(tables) / columns.length));
  if (!seen.recordKey) draft.key = confirmKey(seen, key, wider);
  return wider;
}

/** A table may bear the name of a topic that the checker writes, such as alert. That topic then gives way. */
function withFreeTopics(top: Borrowed['top'], { topics }: Contract, drafts: readonly Draft[]): object {
  const renamed = Object.entries(topics)
    .filter(([, topic]) => drafts.some(({ seen }) => (seen.topic ?? seen.name) === topic))
    .map(([role, topic]) => [role, `sentinel.${topic}`]);
  if (renamed.length === 0) return top;
  return { ...top, topics: { ...(top.topics as object), ...Object.fromEntries(renamed) } };
}

function describe({ seen, timing, key, references, nulls, drift, remarks, ...rest }: Draft): InferredTable {
  return {
    table: seen.name,
    topic: seen.topic ?? null,
    rows: seen.sample.rows,
    static: timing.static,
    time: timing.time.value,
    window: timing.window?.value ?? null,
    key: key.value ?? null,
    references: references.map(({ value: { columns, to }, rate }) => ({ columns, to, orphanRate: rate })),
    nulls: [...nulls.keys()],
    drift: [...drift.keys()],
    notes: [
      ...seen.notes,
      ...[rest.duplicates, rest.volume, rest.freshness, rest.readable].flatMap((each) => each?.why ?? []),
      ...remarks,
    ],
  };
}

function alreadyThere(path: string): SentinelError {
  return new SentinelError(
    'usage',
    `${path} exists. Name another file with -o, or overwrite it with --force.`,
  );
}

export async function save(path: string, text: string, force = false): Promise<void> {
  await writeFile(path, text, { flag: force ? 'w' : 'wx' }).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === 'EEXIST') throw alreadyThere(path);
    throw new SentinelError('file', `Cannot write ${path}: ${cause.message}. Name another file with -o.`, {
      cause,
    });
  });
}
