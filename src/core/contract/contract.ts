import { applyCards } from '../cards/apply.ts';
import { SentinelError } from '../errors.ts';
import type { Lineage } from '../lineage/graph.ts';
import { buildLineage, type Catalogs } from '../lineage/settings.ts';
import { isOdcs } from '../odcs/document.ts';
import { translateOdcs, type UnenforcedRule } from '../odcs/translate.ts';
import { DAY_MS } from '../time/zone.ts';
import { buildPaging, type Paging, pagingProblems } from './notify.ts';
import { pipelineProblems } from './pipeline.ts';
import {
  contractError,
  type Locate,
  type Problem,
  problemsOf,
  structuralProblems,
  wordIssue,
} from './problems.ts';
import { type ContractSettings, contractSchema, TOPIC_NAME } from './schema.ts';
import { buildTable, type Table } from './table.ts';
import { suggest } from './values.ts';
import { readYaml } from './yaml.ts';

export interface Contract {
  readonly name: string;
  readonly kafka: ContractSettings['kafka'];
  readonly registry: ContractSettings['registry'];
  readonly topics: ContractSettings['topics'];
  readonly events: ContractSettings['events'];
  readonly audit: ContractSettings['audit'];
  readonly historyMs: number;
  readonly paging: Paging;
  /** Replaced while a job runs, as the catalogues answer. No verdict depends on it. */
  lineage: Lineage;
  readonly catalogs: Catalogs;
  readonly tables: ReadonlyMap<string, Table>;
  /** As it was given, for jobs that try an edited copy. */
  readonly input: unknown;
  /** Set if it was translated from the Open Data Contract Standard. */
  readonly unenforced?: readonly UnenforcedRule[];
  readonly locate: Locate;
  /** For a path that the contract gives. */
  resolvePath(path: string): string;
}

/** Leaves room in a topic name for the contract's name and a prefix. */
const MAX_NAME_LENGTH = 100;

export function parseContract(
  text: string,
  file: string,
  resolvePath: (path: string) => string,
  forFiles = false,
): Contract {
  const { input, locate } = readYaml(text, file);
  if (!isOdcs(input)) return buildContract(input, resolvePath, locate);
  const translated = translateOdcs(input, locate, forFiles);
  return {
    ...buildContract(translated.input, resolvePath, translated.locate),
    unenforced: translated.unenforced,
  };
}

export function buildContract(
  input: unknown,
  resolvePath = (path: string): string => path,
  locate: Locate = (_, offset) => (offset === undefined ? 'contract' : `contract, column ${offset + 1}`),
): Contract {
  if (input === null || input === undefined) {
    const message = 'the contract is empty. Start with "tables:", and list each table under it.';
    throw contractError([{ at: [], message }], locate);
  }
  const unreadable = [...structuralProblems(input)];
  if (unreadable.length > 0) throw contractError(unreadable, locate);
  const parsed = contractSchema.safeParse(input, { error: wordIssue, reportInput: true });
  if (!parsed.success) throw contractError(problemsOf(parsed.error.issues), locate);
  const contract = parsed.data;
  const problems: Problem[] = [];
  const cards = applyCards(contract, problems);
  const tables = Object.keys(contract.tables).map((name) =>
    buildTable(name, { contract, problems, card: cards.get(name), resolvePath }),
  );
  const { lineage, catalogs } = buildLineage(contract, problems);
  problems.push(
    ...namingProblems(contract, tables),
    ...pagingProblems(contract, catalogs.stated.nodes),
    ...pipelineProblems(contract.tables),
  );
  if (problems.length > 0) throw contractError(problems, locate);
  return {
    name: contract.name,
    kafka: contract.kafka,
    registry: contract.registry,
    topics: contract.topics,
    events: contract.events,
    paging: buildPaging(contract),
    lineage,
    catalogs,
    audit: contract.audit,
    historyMs: contract.history ?? 14 * DAY_MS,
    tables: new Map(tables.map((table) => [table.name, table])),
    input,
    locate,
    resolvePath,
  };
}

function* namingProblems(contract: ContractSettings, tables: readonly Table[]): Generator<Problem> {
  if (contract.name.length > MAX_NAME_LENGTH) {
    yield { at: ['name'], message: `is over ${MAX_NAME_LENGTH} characters. Shorten it.` };
  }
  for (const table of tables) {
    const at = ['tables', table.name];
    if (!TOPIC_NAME.test(table.name) || table.name.length > MAX_NAME_LENGTH) {
      yield {
        at,
        message: `a table's name is up to ${MAX_NAME_LENGTH} letters, digits, ".", "_" and "-". Rename it.`,
      };
    }
    if (Object.values(contract.topics).includes(table.topic)) {
      yield {
        at,
        message: `reads "${table.topic}", which the checker writes. Rename that topic under "topics".`,
      };
    }
    if (
      table.gate &&
      tables.some((other) => other.name < table.name && other.gate && other.topic === table.topic)
    ) {
      yield { at, message: `is the second table to gate "${table.topic}". Set "gate: false" on one.` };
    }
  }
}

export function tableOf(contract: Contract, name: string): Table {
  const table = contract.tables.get(name);
  if (table) return table;
  throw new SentinelError(
    'usage',
    `The contract has no table "${name}". ${suggest(name, [...contract.tables.keys()])}`,
  );
}

/** In `available`, "a.*" stands for anything below a. */
export function hasColumn(available: readonly string[], column: string): boolean {
  return available.some(
    (each) => each === column || (each.endsWith('*') && column.startsWith(each.slice(0, -1))),
  );
}

/** Refuses the columns that `source` lacks. */
export function requireColumns(
  contract: Contract,
  mentions: Table['mentions'],
  available: readonly string[],
  source: string,
): void {
  const advise = (column: string): string =>
    column.includes(',') ? `For several columns, write [${column}].` : suggest(column, available);
  const problems = mentions
    .filter(({ column, optional }) => !optional && !hasColumn(available, column))
    .map(({ column, at }) => ({
      at,
      message: `${source} has no column "${column}". ${advise(column)}`,
    }));
  if (problems.length > 0) throw contractError(problems, contract.locate);
}
