/** The few calls that we make to a schema registry. Each throws a `RegistryOutage` for what is its fault. */
import { z } from 'zod';
import type { AvroType } from '../../codecs/avro/model.ts';
import { SentinelError } from '../../core/errors.ts';
import { Apicurio } from './apicurio.ts';
import type { SchemaName } from './framing.ts';
import { assemble, type Entry, type Registered } from './registered.ts';
import { type RegistryAccess, RegistryLink, type Reply, shaped, UNEXPECTED } from './registry-link.ts';

/** The only answer that can be a row's fault. A plain 404 is what a wrong URL gives. */
const NO_SUCH_SCHEMA = 40403;
const NO_SUCH_SUBJECT = 40401;
const PAGE_SIZE = 1000;
const MAX_PAGES = 200;
const CACHED_SCHEMAS = 1000;

const Stored = z.object({
  schema: z.string(),
  schemaType: z.string().nullish(),
  references: z.array(z.object({ subject: z.string(), version: z.int() })).nullish(),
});
const Identified = z.object({ id: z.int32() });

export class Registry {
  readonly apicurioIds: RegistryAccess['apicurioIds'];
  private readonly link: RegistryLink;
  private readonly apicurio: Apicurio | undefined;
  /** What was found never changes. Look-ups under way are here too, so that tables share them. */
  private readonly cache = new Map<string, Promise<Registered | undefined>>();

  constructor(access: RegistryAccess) {
    this.link = new RegistryLink(access);
    this.apicurio = Apicurio.at(this.link);
    this.apicurioIds = access.apicurioIds;
    if (this.apicurioIds) this.requireApicurio('registry.apicurioIds');
  }

  requireApicurio(setting: string): void {
    if (this.apicurio) return;
    const need = 'a `registry.url` that ends in /apis/registry/vN or /apis/ccompat/vN';
    throw new SentinelError('contract', `\`${setting}\` needs ${need}. Correct one of the two.`);
  }

  get isApicurio(): boolean {
    return this.apicurio !== undefined;
  }

  /** Undefined when the registry has no such schema. */
  find(name: SchemaName): Promise<Registered | undefined> {
    return this.cached(`${name.kind} ${name.id}`, () => this.entryOf(name));
  }

  /** A subject's Avro schemas from the oldest on, soft-deleted ones too. */
  async *versionsOf(subject: string): AsyncGenerator<AvroType> {
    const numbers = await this.get(`${versionsPath(subject)}?deleted=true`, (reply) =>
      reply.failure.error_code === NO_SUCH_SUBJECT ? [] : shaped(reply, z.array(z.int())),
    );
    for (const number of numbers.sort((a, b) => a - b)) {
      const { id, load } = this.version(subject, number);
      const found = await this.cached(id, load);
      if (found?.format === 'avro') yield found.schema;
    }
  }

  /** Every id in use; undefined when this registry will not list them all. */
  async allIds(): Promise<ReadonlySet<string> | undefined> {
    const ids = new Set<string>();
    let previousPage = '';
    for (let offset = 0, pages = 0; pages < MAX_PAGES; pages++) {
      const reply = await this.get(`schemas?deleted=true&offset=${offset}&limit=${PAGE_SIZE}`, (any) => any);
      const page = shaped(reply, z.array(Identified));
      // A server that ignores `offset` repeats itself.
      if (page === UNEXPECTED || JSON.stringify(page) === previousPage) return undefined;
      if (page.length === 0) return ids;
      for (const { id } of page) ids.add(String(id));
      offset += page.length;
      previousPage = JSON.stringify(page);
    }
    return undefined;
  }

  async register(subject: string, schema: unknown): Promise<number> {
    const read = (reply: Reply) => {
      if (reply.status !== 409 && reply.status !== 422) return shaped(reply, Identified);
      const advice = 'Change the schema, or the compatibility setting of the subject.';
      throw new SentinelError('schema', `${reply.summary} ${advice}`);
    };
    const body = JSON.stringify({ schema: JSON.stringify(schema) });
    return (await this.link.ask(this.urlOf(versionsPath(subject)), read, body)).id;
  }

  private cached(key: string, load: () => Promise<Entry | undefined>): Promise<Registered | undefined> {
    const known = this.cache.get(key);
    if (known) return known;
    const loading = load().then((entry) => entry && assemble(entry));
    if (this.cache.size >= CACHED_SCHEMAS) this.cache.clear();
    this.cache.set(key, loading);
    const forget = () => this.cache.delete(key);
    loading.then((found) => found ?? forget(), forget);
    return loading;
  }

  private async entryOf({ kind, id }: SchemaName): Promise<Entry | undefined> {
    if (kind === 'global' || kind === 'content') return this.apicurio?.entry(kind, id);
    const stored = await this.get(`schemas/${kind}s/${id}`, (reply) => {
      if (reply.failure.error_code === NO_SUCH_SCHEMA) return undefined;
      return kind === 'guid' && reply.status === 404 ? 'no such path' : shaped(reply, Stored);
    });
    if (stored !== 'no such path') return stored && this.entry(stored);
    // A registry that works and has no GUIDs cannot have issued this one.
    await this.get('subjects?limit=1', (reply) => shaped(reply, z.array(z.string())));
    return undefined;
  }

  private entry({ schema, schemaType, references }: z.infer<typeof Stored>): Entry {
    return {
      text: schema,
      type: schemaType ?? 'AVRO',
      references: (references ?? []).map(({ subject, version }) => this.version(subject, version)),
    };
  }

  private version(subject: string, number: number): Entry['references'][number] {
    const id = `${versionsPath(subject)}/${number}?deleted=true`;
    return { id, load: async () => this.entry(await this.get(id, (reply) => shaped(reply, Stored))) };
  }

  private get<Answer>(path: string, read: (reply: Reply) => Answer | typeof UNEXPECTED): Promise<Answer> {
    return this.link.ask(this.urlOf(path), read);
  }

  private urlOf(path: string): URL {
    return new URL(path, this.apicurio?.confluentRoot ?? this.link.root);
  }
}

function versionsPath(subject: string): string {
  return `subjects/${encodeURIComponent(subject)}/versions`;
}
