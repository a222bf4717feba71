/** From the contract's `kafka.tls` and `kafka.sasl` to what the bus takes. */
import { createPrivateKey, X509Certificate } from 'node:crypto';
import { createSecureContext, type SecureContext } from 'node:tls';
import { grantedTokens } from '../bus/kafka/oauth.ts';
import type { Sasl, Security, Tls } from '../bus/kafka/security.ts';
import { contractError } from '../core/contract/problems.ts';
import { hasCode } from '../core/errors.ts';
import { type Access, readFileAt, readSecret } from './secrets.ts';

type Kafka = NonNullable<Access['kafka']>;
type TlsSettings = Exclude<Kafka['tls'], boolean | undefined>;

const PEM = '-----BEGIN ';
const CONVERT = 'Convert a JKS, PKCS#12 or DER file to PEM first.';

/** Reads each file and variable once here, so that a missing one is reported before anything connects. */
export function securityOf(contract: Access): Security {
  const { tls, sasl } = contract.kafka ?? {};
  return {
    tls: tls ? tlsOf(contract, tls === true ? {} : tls) : undefined,
    sasl: sasl && saslOf(contract, sasl),
  };
}

/** Only the first reading can fail: a file may be missing or half written for a moment while it is rotated. */
function rereading<Value>(read: () => Value): () => Value {
  let last = read();
  return () => {
    try {
      last = read();
    } catch (error) {
      if (!hasCode(error, 'contract')) throw error;
    }
    return last;
  };
}

export function tlsOf(contract: Access, given: TlsSettings, section = 'kafka'): Tls {
  const context = rereading(() => secureContext(contract, given, section));
  const serverName =
    given.serverName && readSecret(contract, [section, 'tls', 'serverName'], given.serverName);
  return { context, serverName, verify: given.verify ?? true };
}

function secureContext(contract: Access, given: TlsSettings, section: string): SecureContext {
  const at = (key: string) => [section, 'tls', key];
  /** The cause is dropped, since it may quote what was read. */
  const attempt = <Value>(key: string, message: string, act: () => Value): Value => {
    try {
      return act();
    } catch {
      throw contractError([{ at: at(key), message }], contract.locate);
    }
  };
  const [ca, cert, key] = (['ca', 'cert', 'key'] as const).map((name) => {
    const setting = given[name];
    if (setting === undefined) return undefined;
    const value = readSecret(contract, at(name), setting);
    if (value.includes(PEM)) return value;
    const read = () => readFileAt(contract, at(name), value);
    return value === setting
      ? read()
      : attempt(name, `${setting} gives neither PEM text nor the path of a file that can be read.`, read);
  });
  const passphrase = given.passphrase && readSecret(contract, at('passphrase'), given.passphrase);

  // Node takes a `ca` that holds no certificate without complaint, and then trusts nobody.
  for (const [name, text] of Object.entries({ ca, cert })) {
    if (text !== undefined)
      attempt(name, `holds no PEM certificate. ${CONVERT}`, () => new X509Certificate(text));
  }
  if (key !== undefined) {
    const message = key.includes('ENCRYPTED')
      ? `is encrypted, and "passphrase" ${passphrase ? 'does not open it. Correct it.' : 'is not set. Set it.'}`
      : `holds no PEM private key. ${CONVERT}`;
    attempt('key', message, () => createPrivateKey({ key, passphrase: passphrase ?? '' }));
  }
  return attempt('key', 'is not the key of "cert", or is too weak for TLS. Use a matching pair.', () =>
    createSecureContext({ ca, cert, key, passphrase }),
  );
}

function saslOf(contract: Access, given: NonNullable<Kafka['sasl']>): Sasl {
  const { mechanism, extensions: named = {}, ...texts } = given;
  const at = (key: string) => ['kafka', 'sasl', key];
  const read = (key: keyof typeof texts) => readSecret(contract, at(key), texts[key] ?? '');
  if (mechanism !== 'OAUTHBEARER')
    return {
      mechanism,
      credentials: rereading(() => ({ username: read('username'), password: read('password') })),
    };

  const extensions = Object.fromEntries(
    Object.entries(named).map(([key, text]) => [key, readSecret(contract, [...at('extensions'), key], text)]),
  );
  if (!given.tokenUrl) {
    const current = rereading(() => read('token'));
    return { mechanism, extensions, token: async () => current() };
  }
  const url = URL.canParse(read('tokenUrl')) ? new URL(read('tokenUrl')) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    const message = 'expected an https or http URL with no user or password in it.';
    throw contractError([{ at: at('tokenUrl'), message }], contract.locate);
  }
  const client = rereading(() => ({ id: read('clientId'), secret: read('clientSecret') }));
  const token = grantedTokens({ url, client, scope: read('scope'), audience: read('audience') });
  return { mechanism, extensions, token };
}
