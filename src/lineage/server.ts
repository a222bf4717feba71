/** A catalogue's server. Its URL and token are secrets, so no message holds them. */
import type { Contract } from '../core/contract/contract.ts';
import { contractError } from '../core/contract/problems.ts';
import { SentinelError } from '../core/errors.ts';
import type { Source } from '../core/lineage/merge.ts';
import { formatDuration } from '../core/time/duration.ts';
import { SECOND_MS } from '../core/time/zone.ts';
import { readSecret } from '../runtime/secrets.ts';

export const TITLES: Record<Source, string> = { datahub: 'DataHub', openlineage: 'OpenLineage' };
const QUOTED_CHARACTERS = 300;

interface Settings {
  readonly url: string;
  readonly token?: string;
  readonly timeout?: number;
}

interface Request {
  /** Sent as JSON. With none, the request is a GET. */
  readonly body?: unknown;
  readonly headers?: Record<string, string>;
  /** A 404 gives undefined. */
  readonly mayBeMissing?: boolean;
}

export class Server {
  constructor(
    private readonly contract: Contract,
    private readonly source: Source,
    private readonly settings: Settings,
    private readonly signal?: AbortSignal,
  ) {}

  get root(): URL {
    const at = ['lineage', this.source, 'url'];
    const text = readSecret(this.contract, at, this.settings.url);
    const url = URL.canParse(text) ? new URL(text) : undefined;
    if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
    const message = 'is not an http or https URL without a login. Correct it, and give any token as "token".';
    throw contractError([{ at, message }], this.contract.locate);
  }

  /** The answer's text. Redirects are not followed: they would carry the token elsewhere. */
  async ask(url: URL, { body, headers, mayBeMissing }: Request): Promise<string | undefined> {
    const { token: reference, timeout = 10 * SECOND_MS } = this.settings;
    const token = reference && readSecret(this.contract, ['lineage', this.source, 'token'], reference);
    const deadline = AbortSignal.timeout(timeout);
    let status: number;
    let text: string;
    try {
      const response = await fetch(url, {
        method: body === undefined ? 'GET' : 'POST',
        headers: {
          'content-type': 'application/json',
          'user-agent': 'stream-sentinel',
          ...(token && { authorization: `Bearer ${token}` }),
          ...headers,
        },
        body: JSON.stringify(body),
        redirect: 'manual',
        signal: AbortSignal.any(this.signal ? [deadline, this.signal] : [deadline]),
      });
      [status, text] = [response.status, await response.text()];
    } catch (error) {
      this.signal?.throwIfAborted();
      const { cause } = error as { cause?: NodeJS.ErrnoException };
      const problem = deadline.aborted
        ? `gave no answer in ${formatDuration(timeout)}`
        : `could not be reached (${cause?.code ?? 'the URL or token cannot be used'})`;
      throw this.fault('unreachable', problem, 'url');
    }
    if (status < 300) return text;
    if (status === 404 && mayBeMissing) return undefined;
    const problem = `answered ${status}${quoted(token ? text.replaceAll(token, '***') : text)}`;
    if (status === 401 || status === 403) throw this.fault('denied', problem, 'token');
    if (status === 400 || status === 422) throw this.fault('schema', problem);
    throw this.fault(
      status >= 500 || status === 408 || status === 429 ? 'unreachable' : 'usage',
      problem,
      'url',
    );
  }

  fault(code: SentinelError['code'], problem: string, key?: keyof Settings): SentinelError {
    const advice = key ? `Check lineage.${this.source}.${key}.` : "Check the server's version and log.";
    return new SentinelError(code, `${TITLES[this.source]} ${problem}. ${advice}`);
  }
}

export function quoted(text: string): string {
  const said = text
    .slice(0, QUOTED_CHARACTERS)
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return said && ` (${said})`;
}
