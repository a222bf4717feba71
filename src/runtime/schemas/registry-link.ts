/** HTTP to a schema registry. No message made here holds a secret, even one that the server echoes. */
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { unescape as percentDecode } from 'node:querystring';
import type { ConnectionOptions } from 'node:tls';
import { z } from 'zod';
import { SentinelError } from '../../core/errors.ts';

const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';
const DEFAULT_TIMEOUT_MS = 10_000;
const MAX_REPLY_BYTES = 64 * 2 ** 20;
const SHOWN_CHARACTERS = 500;

export interface Credentials {
  readonly username?: string;
  readonly password?: string;
  readonly token?: string;
  readonly tls?: Pick<ConnectionOptions, 'secureContext' | 'servername' | 'rejectUnauthorized'>;
}

export interface RegistryAccess {
  readonly url: string;
  readonly timeoutMs?: number;
  /** What the ids in payloads are, where Apicurio's producers do not use their default. */
  readonly apicurioIds?: 'global' | 'content';
  /** Called for each request, so that a rotated secret is picked up. */
  credentials?(): Credentials;
}

/** The registry's fault, and never a row's. */
export class RegistryOutage extends SentinelError {
  constructor(
    code: 'unreachable' | 'denied',
    message: string,
    /** Makes the same request again, and throws another outage for as long as it fails. */
    readonly retry: () => Promise<unknown>,
  ) {
    super(code, message);
  }
}

const Failure = z.object({
  error_code: z.number().optional(),
  name: z.string().optional(),
  message: z.string().optional(),
});

export interface Reply {
  readonly status: number;
  readonly text: string;
  /** Undefined unless the text is JSON. */
  readonly json: unknown;
  /** What an error's body says. */
  readonly failure: z.infer<typeof Failure>;
  /** A sentence for a message. */
  readonly summary: string;
}

/** What a reader of replies returns for one that a working registry would not give. */
export const UNEXPECTED = Symbol('unexpected reply');

export function shaped<Shape>({ status, json }: Reply, shape: z.ZodType<Shape>): Shape | typeof UNEXPECTED {
  const parsed = shape.safeParse(json);
  return status === 200 && parsed.success ? parsed.data : UNEXPECTED;
}

export class RegistryLink {
  /** Without its user and password. It ends with a slash. */
  readonly root: URL;
  private readonly fromUrl: Credentials;
  private lastCredentials: Credentials | undefined;

  constructor(private readonly access: RegistryAccess) {
    const root = URL.canParse(access.url) ? new URL(access.url) : undefined;
    // A "/", "?" or "#" in a password ends the host early, and leaves the secret where messages would show it.
    if (
      !root ||
      !/^https?:$/.test(root.protocol) ||
      root.search ||
      root.hash ||
      root.pathname.includes('@')
    ) {
      throw new SentinelError(
        'contract',
        '`registry.url` must be an http or https URL with no query. If it holds a password, percent-encode ' +
          'that, or move it to `registry.password`.',
      );
    }
    const [username, password] = [root.username, root.password].map((part) => percentDecode(part));
    this.fromUrl = username || password ? { username, password } : {};
    this.root = new URL(`${root.origin}${root.pathname.replace(/\/*$/, '/')}`);
  }

  /** A GET, or with a body a POST. Throws an outage unless `read` makes sense of the reply. */
  async ask<Answer>(
    url: URL,
    read: (reply: Reply) => Answer | typeof UNEXPECTED,
    body?: string,
  ): Promise<Answer> {
    const retry = () => this.ask(url, read, body);
    const credentials = this.credentials();
    const reply = await this.send(url, credentials, body).catch((error: NodeJS.ErrnoException) => {
      const problem = `Cannot reach the schema registry at ${this.root} (${this.troubleOf(error)}).`;
      throw new RegistryOutage('unreachable', `${problem} ${adviceOnConnection(error)}`, retry);
    });
    const answer = read(reply);
    if (answer !== UNEXPECTED) return answer;
    const code = reply.status === 401 || reply.status === 403 ? 'denied' : 'unreachable';
    throw new RegistryOutage(code, `${reply.summary} ${adviceOnStatus(reply.status)}`, retry);
  }

  private credentials(): Credentials {
    try {
      const given = this.access.credentials?.() ?? {};
      this.lastCredentials = given.username || given.token ? given : { ...given, ...this.fromUrl };
    } catch (error) {
      // A secret's file can be missing for a moment while it is replaced.
      if (!this.lastCredentials) throw error;
    }
    return this.lastCredentials;
  }

  private async send(url: URL, credentials: Credentials, body: string | undefined): Promise<Reply> {
    const { username, password = '', token, tls } = credentials;
    const basic =
      username === undefined ? undefined : Buffer.from(`${username}:${password}`).toString('base64');
    const authorization = token ? `Bearer ${token}` : basic && `Basic ${basic}`;
    const method = body === undefined ? 'GET' : 'POST';
    const headers = {
      accept: `${MEDIA_TYPE}, application/json, */*;q=0.1`,
      ...(body && { 'content-type': MEDIA_TYPE }),
      ...(authorization && { authorization }),
    };
    const signal = AbortSignal.timeout(this.timeoutMs);
    const request = url.protocol === 'https:' ? httpsRequest : httpRequest;
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        // Requests are rare, and a pooled connection would outlive the certificate that it was made with.
        request(url, { method, headers, signal, agent: false, ...tls }, resolve)
          .on('error', reject)
          .end(body);
      });
      const status = response.statusCode ?? 0;
      const text = await textOf(response);
      const json = jsonOrNothing(text);
      const failure = (status !== 200 && Failure.safeParse(json).data) || {};
      let said = failure.message ?? '';
      for (const secret of [basic, token, password]) if (secret) said = said.replaceAll(secret, '***');
      const detail = said && ` (${said.replace(/\s+/g, ' ').slice(0, SHOWN_CHARACTERS)})`;
      const summary = `The schema registry at ${this.root} answered ${method} ${url.pathname} with ${status}${detail}.`;
      return { status, text, json, failure, summary };
    } catch (error) {
      throw signal.aborted ? signal.reason : error;
    }
  }

  private get timeoutMs(): number {
    return this.access.timeoutMs || DEFAULT_TIMEOUT_MS;
  }

  private troubleOf({ name, code, message }: NodeJS.ErrnoException): string {
    if (name === 'TimeoutError') return `no answer in ${this.timeoutMs / 1000}s`;
    return message.split('\n')[0] || (code ?? 'no connection');
  }
}

async function textOf(response: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_REPLY_BYTES) throw new Error(`its answer is over ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function adviceOnConnection({ code = '' }: NodeJS.ErrnoException): string {
  if (code === 'ERR_INVALID_CHAR') return 'Check that `registry.token` is one line of ASCII.';
  if (/ALERT|OSSL/.test(code)) return 'Check the client certificate in `registry.tls`.';
  if (/CERT|SIGNATURE/.test(code))
    return "Check `registry.tls.ca`, and that the URL has the certificate's host name.";
  return 'Check that it is up, and `registry.url`.';
}

function adviceOnStatus(status: number): string {
  if (status === 401) return 'Check `registry.username` and `registry.password`, or `registry.token`.';
  if (status === 403) return 'Give this client access to that path.';
  if (status === 429 || status >= 500) return 'It has to recover before rows can be read.';
  return 'Check that `registry.url` is the root of its API.';
}

export function jsonOrNothing(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
