/** Reads the holdout and the feeds for the probe. A table with no files is read from its topic. */
import type { Bus } from '../bus/port.ts';
import { expandPath } from '../codecs/files/paths.ts';
import { type Contract, hasColumn, tableOf } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { suggest } from '../core/contract/values.ts';
import { type FeedSource, type Sources, Timeline } from '../core/mesh/holdout.ts';
import type { RowBlock } from '../core/rows.ts';
import { RowCollector, type Wanted } from '../mesh/table-rows.ts';
import type { FilesOptions } from './files.ts';
import { type Feed, fileFeed, topicFeed } from './history-feeds.ts';
import { type MeshOptions, usage } from './mesh-options.ts';
import { hasBus } from './mesh-setup.ts';
import { catalogOf, connect } from './workspace.ts';

export type SourceOptions = MeshOptions & {
  readonly label: string;
  readonly baseline?: FilesOptions['files'];
};
type Span = Pick<Wanted, 'fromMs' | 'toMs'>;

export async function readSources(
  contract: Contract,
  feeds: readonly string[],
  span: Span,
  options: SourceOptions,
): Promise<Sources & { caveats: string[] }> {
  const reader = new TableReader(contract, span, options);
  try {
    return { ...(await join(contract, feeds, reader, options)), caveats: reader.caveats };
  } finally {
    await reader.close();
  }
}

function holdoutOf(
  contract: Contract,
  feeds: readonly string[],
  { holdout, files = {} }: MeshOptions,
): Table {
  if (holdout !== undefined) return tableOf(contract, holdout);
  const tables = Object.keys(files).length > 0 ? Object.keys(files) : [...contract.tables.keys()];
  const candidates = tables.filter((name) => !feeds.includes(name));
  if (candidates.length === 1) return tableOf(contract, candidates[0]);
  throw usage('Name the table that has the labels with --holdout.');
}

async function join(
  contract: Contract,
  feeds: readonly string[],
  reader: TableReader,
  options: SourceOptions,
): Promise<Sources> {
  const { label } = options;
  const keyOf = ({ key = [], rules }: Table): readonly string[] =>
    options.key ?? key.filter((column) => column !== rules.time);
  const holdout = await reader.open(holdoutOf(contract, feeds, options));
  const { name: home, rules } = holdout.table;
  const isTable = (name: string): boolean => name !== home && contract.tables.has(name);
  const tables = feeds.filter(isTable).map((name) => tableOf(contract, name));
  const columnOf = (name: string): string =>
    name.startsWith(`${home}.`) ? name.slice(home.length + 1) : name;
  const ownFeeds = feeds.filter((name) => !isTable(name)).map(columnOf);
  if (ownFeeds.includes(label)) throw usage(`"${label}" is the label, so it cannot be a feed.`);
  const keys = [holdout.table, ...tables].map(keyOf);
  requireIn(holdout, [label], 'Check --label.');
  requireIn(holdout, ownFeeds, 'A feed is a table, or a column of the holdout.');
  requireIn(holdout, keys.flat(), 'Name the columns that match rows with --key.');

  const fixed = plainColumns(holdout).filter((column) => column !== label && !ownFeeds.includes(column));
  const labelled = await reader.read(holdout, [label, ...ownFeeds, ...fixed], keys, ownFeeds.length > 0);
  const copyOfOwn = await reader.copy(holdout.table, ownFeeds, keys[0]);
  const taken = new Set([label, rules.time, ...ownFeeds, ...fixed]);
  const sources: FeedSource[] = [];
  for (const name of feeds) {
    const at = tables.findIndex((table) => table.name === name) + 1;
    if (at === 0) {
      const columns = new Map([[columnOf(name), columnOf(name)]]);
      sources.push({ name, timeline: labelled.timeline, columns, keys: labelled.keys[0], copy: copyOfOwn });
      continue;
    }
    const feed = await reader.open(tables[at - 1]);
    requireIn(feed, keys[at], 'Name the columns that match rows with --key.');
    const own = plainColumns(feed).filter((column) => !keys[at].includes(column));
    if (own.length === 0)
      throw usage(`${feed.origin} has no columns but its key and time. Leave it out of --feeds.`);
    const columns = new Map(own.map((column) => [taken.has(column) ? `${name}.${column}` : column, column]));
    for (const column of columns.keys()) taken.add(column);
    const { timeline } = await reader.read(feed, own, [keys[at]], true);
    sources.push({
      name,
      timeline,
      columns,
      keys: labelled.keys[at],
      copy: await reader.copy(feed.table, own, keys[at]),
    });
  }
  return { labelled: labelled.timeline.rows, label, feeds: sources, fixed };
}

function plainColumns({ columns, table }: Feed): string[] {
  return columns.filter((column) => column !== table.rules.time && !column.endsWith('*'));
}

function requireIn({ columns, origin }: Feed, wanted: readonly string[], advice: string): void {
  const missing = wanted.find((column) => !hasColumn(columns, column));
  if (missing !== undefined)
    throw usage(`${origin} has no column "${missing}". ${suggest(missing, columns)} ${advice}`);
}

class TableReader {
  readonly caveats: string[] = [];
  private bus: Bus | undefined;

  constructor(
    private readonly contract: Contract,
    private readonly span: Span,
    private readonly options: SourceOptions,
  ) {
    for (const name of Object.keys({ ...options.files, ...options.baseline })) tableOf(contract, name);
  }

  async open(table: Table): Promise<Feed> {
    const { contract, options } = this;
    if (table.static)
      throw usage(`${table.name} is static, so it has no earlier values. Leave it out of --feeds.`);
    const fromFiles = await this.openFiles(table, options.files);
    if (fromFiles) return fromFiles;
    if (hasBus(contract, options)) this.bus ??= await connect(contract, options);
    const feed = this.bus && (await topicFeed(contract, table, this.bus, catalogOf(contract, this.bus)));
    if (feed) return feed;
    throw usage(
      `There is no topic ${table.topic}. Name its files as ${table.name}=PATH, or check --brokers.`,
    );
  }

  async read(feed: Feed, columns: readonly string[], keys: Wanted['keys'], isLookedUp: boolean) {
    const { name: table, rules } = feed.table;
    const collector = new RowCollector({ table, time: rules.time, columns, keys, ...this.span });
    const plan = { columns: collector.requests, timezone: rules.timezone };
    const add = (_: number, block: RowBlock): void => {
      this.options.signal?.throwIfAborted();
      collector.add(block);
    };
    await feed.scan(plan, add, this.options.onProgress);
    const { rows, unreadable } = collector;
    if (rows.times.length === 0)
      throw usage(`${feed.origin} has no row with a usable time. Check its time column, --from and --to.`);
    if (unreadable > 0)
      this.caveats.push(
        `Records of ${table} that were unreadable or had no time were left out: ${unreadable}.`,
      );
    const timeline = new Timeline(rows);
    const tied = timeline.previous.filter((before, row) => rows.times[before] === rows.times[row]).length;
    if (isLookedUp && tied > rows.times.length / 10)
      this.caveats.push(
        `${tied} rows of ${table} share their key and time with another. Name what tells them apart with --key.`,
      );
    return { timeline, keys: collector.keys };
  }

  async copy(
    table: Table,
    columns: readonly string[],
    key: readonly string[],
  ): Promise<Timeline | undefined> {
    const feed = await this.openFiles(table, this.options.baseline);
    if (!feed) return undefined;
    requireIn(feed, [...columns, ...key], 'A baseline needs the columns of the table that it stands for.');
    return (await this.read(feed, columns, [key], false)).timeline;
  }

  async close(): Promise<void> {
    await this.bus?.close();
  }

  private async openFiles(table: Table, files: FilesOptions['files'] = {}): Promise<Feed | undefined> {
    if (!Object.hasOwn(files, table.name)) return undefined;
    return fileFeed(this.contract, table, [files[table.name]].flat().flatMap(expandPath));
  }
}
