/**
 * The SASL exchange. kafkajs's own takes a rejected token for an accepted one, and renews a session shorter than
 * ten seconds before every request, which brokers refuse.
 */
import { SentinelError } from '../../core/errors.ts';
import { refusal } from './errors.ts';
import { scram } from './kafkajs.ts';
import { saslAuthenticateRequest, saslHandshakeRequest } from './requests/sasl.ts';
import type { Request } from './requests/wire.ts';
import type { PasswordSasl, Sasl, TokenSasl } from './security.ts';

type Ask = <Answer>(request: Request<Answer>) => Promise<Answer>;
type Exchange = (message: Buffer) => Promise<Buffer>;

const SHOWN_CHARACTERS = 300;

/** Returns how long the session lasts, or Infinity. Throws `denied`, or whatever `ask` or the credentials throw. */
export async function authenticate(address: string, sasl: Sasl, ask: Ask): Promise<number> {
  const { mechanism } = sasl;
  const denied = (problem: string) => new SentinelError('denied', `Kafka at ${address} ${problem}`);
  const { secret, converse, advice } = await (mechanism === 'OAUTHBEARER'
    ? withToken(sasl)
    : withPassword(sasl));
  const refused = (reason: string) => {
    const shown = reason.replaceAll(secret, '***').slice(0, SHOWN_CHARACTERS).replace(/\.$/, '');
    return denied(`refused the ${mechanism} login (${shown}). ${advice}`);
  };

  const { errorCode, enabled } = await ask(saslHandshakeRequest(mechanism));
  if (errorCode && refusal(errorCode).type === 'UNSUPPORTED_SASL_MECHANISM') {
    throw denied(`has not enabled ${mechanism}. Set kafka.sasl.mechanism to one of: ${enabled.join(', ')}.`);
  }
  if (errorCode) throw denied("takes no SASL login. Remove kafka.sasl, or use a SASL listener's port.");

  let lifetimeMs = 0;
  const objection = await converse(async (message) => {
    const answer = await ask(saslAuthenticateRequest(message));
    if (answer.errorCode) throw refused(answer.message || refusal(answer.errorCode).message);
    lifetimeMs = answer.lifetimeMs;
    return answer.challenge;
  });
  if (objection) throw refused(objection);
  return lifetimeMs > 0 ? lifetimeMs : Number.POSITIVE_INFINITY;
}

interface Login {
  readonly secret: string;
  readonly advice: string;
  /** Returns why the login failed, where the broker's error code does not say that it did. */
  converse(exchange: Exchange): Promise<string | undefined>;
}

function withPassword({ mechanism, credentials }: PasswordSasl): Login {
  const { username, password } = credentials();
  const more = mechanism === 'PLAIN' ? '' : `, and that the user has a credential for ${mechanism}`;
  return {
    secret: password,
    advice: `Check kafka.sasl.username and kafka.sasl.password${more}.`,
    async converse(exchange) {
      if (mechanism !== 'PLAIN') return scram(mechanism, { username, password }, exchange);
      await exchange(Buffer.from(`\0${username}\0${password}`));
    },
  };
}

/** RFC 7628. A server answers a good token with nothing, and a bad one with its reason. */
async function withToken({ token, extensions = {} }: TokenSasl): Promise<Login> {
  const secret = await token();
  const pairs = Object.entries({ auth: `Bearer ${secret}`, ...extensions });
  const message = `n,,\x01${pairs.map(([key, value]) => `${key}=${value}\x01`).join('')}\x01`;
  return {
    secret,
    advice:
      'Check that the token has not expired, and has the issuer, audience and scope that the brokers expect.',
    converse: async (exchange) => String(await exchange(Buffer.from(message))) || undefined,
  };
}
