/** A model behind HTTP. Its URL may hold a secret, so errors give only the origin. */
import { SentinelError } from '../core/errors.ts';
import { formatDuration } from '../core/time/duration.ts';
import {
  LONGEST_ANSWER_BYTES,
  type Model,
  type Patience,
  parseAnswer,
  quote,
  type Request,
} from './request.ts';

export function endpointModel(address: string, { timeoutMs, signal }: Patience): Model {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new SentinelError(
      'usage',
      '--endpoint takes a URL like http://localhost:8501/score, with no login in it. Put a token in SENTINEL_MODEL_TOKEN.',
    );
  }
  const name = `The endpoint at ${url.origin}`;
  const token = process.env.SENTINEL_MODEL_TOKEN;

  const exchange = async ({ about, body }: Request): Promise<unknown> => {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) },
      body: JSON.stringify(body()),
      // A redirect would carry the rows and the token elsewhere.
      redirect: 'manual',
      signal: AbortSignal.any([AbortSignal.timeout(timeoutMs), ...(signal ? [signal] : [])]),
    });
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    for await (const chunk of response.body ?? []) {
      bytes += chunk.length;
      if (bytes > LONGEST_ANSWER_BYTES)
        throw new SentinelError(
          'limit',
          `${name} answered ${about} with over ${LONGEST_ANSWER_BYTES / 2 ** 20} MB.`,
        );
      chunks.push(chunk);
    }
    const text = Buffer.concat(chunks).toString();
    if (response.ok) return parseAnswer(text);
    const denied = response.status === 401 || response.status === 403;
    const detail = denied
      ? 'Check SENTINEL_MODEL_TOKEN.'
      : quote(token ? text.replaceAll(token, '***') : text);
    throw new SentinelError(
      denied ? 'denied' : 'usage',
      `${name} answered ${about} with status ${response.status}. ${detail}`,
    );
  };

  return {
    name,
    async *ask(requests) {
      for (const request of requests) {
        yield await exchange(request).catch((error) => {
          signal?.throwIfAborted();
          if (error instanceof SentinelError) throw error;
          const problem =
            error.name === 'TimeoutError'
              ? `gave no answer to ${request.about} in ${formatDuration(timeoutMs)}. Raise --timeout if it is only slow.`
              : `could not be reached (${error.cause?.code ?? 'the URL or token cannot be used'}). Check that it is running.`;
          throw new SentinelError('unreachable', `${name} ${problem}`);
        });
      }
    },
  };
}
