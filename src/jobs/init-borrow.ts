/** What `init` is told, by its options and by an existing contract: how to reach and decode the rows. */
import { readFile } from 'node:fs/promises';
import { dirname, isAbsolute, relative, resolve } from 'node:path';
import { buildContract, type Contract } from '../core/contract/contract.ts';
import type { Table } from '../core/contract/table.ts';
import { readYaml } from '../core/contract/yaml.ts';
import { SentinelError } from '../core/errors.ts';
import type { Choice } from '../core/profile/draft.ts';
import { loadContract } from './workspace.ts';

type Settings = Record<string, unknown>;

const READING_KEYS = ['schema', 'framing', 'format', 'envelope', 'keyFormat', 'keySchema', 'file'];
const PATH_KEYS = new Set(['ca', 'cert', 'key', 'schema', 'keySchema']);

export interface Borrowed {
  /** For connecting. Its tables mean nothing. */
  readonly contract: Contract;
  /** What the new contract starts with. References to secrets are as they were written. */
  readonly top: Settings;
  readonly timezone: Choice<string>;
  /** The table of the existing contract that `matches`, and its settings for reading rows. */
  tableLike(matches: (table: Table) => boolean): { table?: Table; reading: Record<string, Choice<unknown>> };
}

interface Told {
  readonly contract?: string;
  readonly output?: string;
  readonly brokers?: readonly string[];
  readonly registry?: string;
  readonly timezone?: string;
}

export async function borrow(told: Told): Promise<Borrowed> {
  const { contract: path, brokers, registry } = told;
  const existing = path === undefined ? undefined : await loadContract(path);
  const given = (path === undefined ? {} : readYaml(await readFile(path, 'utf8'), path).input) as Settings;
  if (registry !== undefined && /^[^/]*\/\/[^/]*@/.test(registry) && !registry.includes('${')) {
    throw new SentinelError(
      'usage',
      "The registry's URL holds a password, which would be written to the contract. Put the registry's " +
        'settings in a contract that takes it from the environment, and name that with -c.',
    );
  }
  const kafka = brokers ? { ...(given.kafka as Settings), brokers } : given.kafka;
  const schemas = (given.topics as Settings | undefined)?.schemas;
  const top = withoutGaps({
    kafka,
    // The credentials of one registry are not for another.
    registry: registry === undefined ? given.registry : { url: registry },
    topics: schemas === undefined ? undefined : { schemas },
  });
  const from = dirname(path ?? '.');
  const moved = (value: unknown, key = ''): unknown => rebase(value, key, from, dirname(told.output ?? '.'));
  const timezone = told.timezone ?? (given.timezone as string | undefined);
  return {
    contract: buildContract(
      { ...top, name: given.name, tables: { none: {} } },
      (each) => resolve(from, each),
      existing?.locate,
    ),
    top: moved(top) as Settings,
    timezone: {
      value: timezone ?? 'UTC',
      why: timezone ? '' : 'Assumed. It sets where days begin, and how times without a zone are read.',
    },
    tableLike(matches) {
      const table = [...(existing?.tables.values() ?? [])].find(matches);
      const settings = (table && (given.tables as Record<string, Settings | null>)[table.name]) ?? {};
      const reading = READING_KEYS.filter((key) => key in settings).map((key) => [
        key,
        { value: moved(settings[key], key), why: `As in ${path}.` },
      ]);
      return { table, reading: Object.fromEntries(reading) };
    },
  };
}

function withoutGaps(settings: Settings): Settings {
  return Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
}

/** Paths start at a contract's folder, and the new contract may be in another. */
function rebase(value: unknown, key: string, from: string, to: string): unknown {
  const move = (path: string): string => (isAbsolute(path) ? path : relative(to, resolve(from, path)));
  if (Array.isArray(value)) return value.map((item) => rebase(item, key, from, to));
  if (typeof value === 'object' && value !== null)
    return Object.fromEntries(
      Object.entries(value).map(([name, inner]) => [name, rebase(inner, name, from, to)]),
    );
  if (typeof value !== 'string') return value;
  if (PATH_KEYS.has(key) && !/\$\{|-----BEGIN/.test(value)) return move(value);
  return value.replace(/(?<=\$\{file:)[^}]+/g, move);
}
