/** The few calls that we make to a Confluent-compatible schema registry. */
import { z } from 'zod';
import { type AvroType, LIMITS } from '../../codecs/avro/model.ts';
import { InvalidSchema, parseSchema } from '../../codecs/avro/parse-schema.ts';
import { SentinelError } from '../../core/errors.ts';

const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';
const TIMEOUT_MS = 10_000;
/** The only answer that can be a row's fault. A plain 404 is what a wrong URL gives. */
const NO_SUCH_SCHEMA = 40403;
const MAX_REFERENCES = 1000;
const PAGE_SIZE = 1000;
const MAX_PAGES = 200;

/** A registered schema of type JSON. */
export const JSON_SCHEMA = Symbol('JSON schema');

const Entry = z.object({
  schema: z.string(),
  schemaType: z.string().nullish(),
  references: z.array(z.object({ subject: z.string(), version: z.int() })).nullish(),
});
const Identified = z.object({ id: z.int32() });
const Failure = z.object({ error_code: z.number().optional(), message: z.string().optional() });

interface Reply {
  readonly request: string;
  readonly status: number;
  readonly body: unknown;
}

/** Throws 'unreachable' or 'denied' for whatever is the registry's fault. */
export class Registry {
  private readonly base: URL;

  constructor(url: string) {
    const base = URL.canParse(url) ? new URL(url.endsWith('/') ? url : `${url}/`) : undefined;
    if (!base || !/^https?:$/.test(base.protocol) || base.username || base.password) {
      throw new SentinelError(
        'contract',
        '`registry.url` must be an http or https URL with no user or password.',
      );
    }
    this.base = base;
  }

  /** The schema, or why it cannot be used, or undefined when the registry has no such id. */
  async byId(id: number): Promise<AvroType | typeof JSON_SCHEMA | string | undefined> {
    const reply = await this.call(`schemas/ids/${id}`);
    if (Failure.safeParse(reply.body).data?.error_code === NO_SUCH_SCHEMA) return undefined;
    const entry = this.expect(reply, Entry);
    if (entry.schemaType === 'JSON') return JSON_SCHEMA;
    if ((entry.schemaType ?? 'AVRO') !== 'AVRO') return `schema ${id} is ${entry.schemaType}, not Avro`;
    const texts: string[] = [];
    const seen = new Set<string>();
    let size = 0;
    const fits = () => seen.size <= MAX_REFERENCES && size <= LIMITS.schemaBytes;
    const collect = async ({ schema, references }: z.infer<typeof Entry>): Promise<void> => {
      size += Buffer.byteLength(schema);
      for (const { subject, version } of references ?? []) {
        const path = `subjects/${encodeURIComponent(subject)}/versions/${version}?deleted=true`;
        if (seen.has(path)) continue;
        seen.add(path);
        if (fits()) await collect(this.expect(await this.call(path), Entry));
      }
      texts.push(schema);
    };
    await collect(entry);
    if (!fits())
      return `schema ${id} is over the limit of ${LIMITS.schemaBytes} bytes or ${MAX_REFERENCES} references`;
    try {
      const schemas = texts.map((text): unknown => JSON.parse(text));
      return parseSchema(schemas.pop(), schemas);
    } catch (error) {
      return `schema ${id} is invalid: ${error instanceof InvalidSchema ? error.problem : 'it is not JSON'}`;
    }
  }

  /** Every id in use; undefined when this registry will not list them all. */
  async allIds(): Promise<ReadonlySet<number> | undefined> {
    const ids = new Set<number>();
    let previousPage = '';
    for (let offset = 0, pages = 0; pages < MAX_PAGES; pages++) {
      const reply = await this.call(`schemas?deleted=true&offset=${offset}&limit=${PAGE_SIZE}`);
      const page = z.array(Identified).safeParse(reply.body).data;
      // A server that ignores `offset` repeats itself.
      if (reply.status !== 200 || !page || JSON.stringify(page) === previousPage) return undefined;
      if (page.length === 0) return ids;
      for (const { id } of page) ids.add(id);
      offset += page.length;
      previousPage = JSON.stringify(page);
    }
    return undefined;
  }

  async register(subject: string, schema: unknown): Promise<number> {
    const path = `subjects/${encodeURIComponent(subject)}/versions`;
    const reply = await this.call(path, JSON.stringify({ schema: JSON.stringify(schema) }));
    if (reply.status === 409 || reply.status === 422) {
      const advice = 'Change the schema, or the compatibility setting of the subject.';
      throw new SentinelError('schema', `${this.describe(reply)} ${advice}`);
    }
    return this.expect(reply, Identified).id;
  }

  private async call(path: string, body?: string): Promise<Reply> {
    const method = body === undefined ? 'GET' : 'POST';
    try {
      const response = await fetch(new URL(path, this.base), {
        method,
        body,
        headers: { accept: `${MEDIA_TYPE}, application/json`, 'content-type': MEDIA_TYPE },
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return {
        request: `${method} /${path}`,
        status: response.status,
        body: jsonOrNothing(await response.text()),
      };
    } catch (cause) {
      const { message } = ((cause as Error).cause ?? cause) as Error;
      const problem = `Cannot reach the schema registry at ${this.base} (${message || 'no connection'}).`;
      throw new SentinelError('unreachable', `${problem} Check that it is up, and \`registry.url\`.`, {
        cause,
      });
    }
  }

  private expect<Shape>(reply: Reply, shape: z.ZodType<Shape>): Shape {
    const parsed = shape.safeParse(reply.body);
    if (reply.status === 200 && parsed.success) return parsed.data;
    if (reply.status === 401 || reply.status === 403) {
      throw new SentinelError('denied', `${this.describe(reply)} Give this client access to the registry.`);
    }
    const busy = reply.status === 429 || reply.status >= 500;
    const advice = busy
      ? 'Try again once it has recovered.'
      : 'Check that `registry.url` is the root of its API.';
    throw new SentinelError('unreachable', `${this.describe(reply)} ${advice}`);
  }

  private describe({ request, status, body }: Reply): string {
    const message = Failure.safeParse(body).data?.message;
    const detail = message ? ` (${message.slice(0, 500)})` : '';
    return `The schema registry at ${this.base} answered ${request} with ${status}${detail}.`;
  }
}

function jsonOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
