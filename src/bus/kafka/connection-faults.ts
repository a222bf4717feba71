/** Why a connection failed, and what to change when the cause is a setting. */
import type { Security } from './security.ts';

export const SPEAKS_TLS = 'it speaks TLS';
export const CLOSED = 'it closed the connection';

/** How far a connection has come. It is `greeted` once the broker has listed its versions. */
export type Stage = 'new' | 'secured' | 'greeted' | 'working';

export interface Fault {
  readonly reason: string;
  readonly advice?: string;
}

const SOCKET_FAULTS: Record<string, string | undefined> = {
  ECONNREFUSED: 'connection refused',
  ECONNRESET: CLOSED,
  EPIPE: CLOSED,
  ENOTFOUND: 'no such host',
  EAI_AGAIN: 'the host name could not be resolved',
};

const NOT_TLS = "If this listener is plaintext, remove kafka.tls; else use a TLS listener's port.";
const CLIENT_CERTIFICATE = 'Set kafka.tls.cert and kafka.tls.key to a certificate that the brokers trust.';

/** By Node's error code. */
const TLS_FAULTS: readonly (readonly [RegExp, Fault])[] = [
  [
    /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|CERT_SIGNATURE_FAILURE|CERT_UNTRUSTED/,
    {
      reason: 'its certificate is signed by an unknown CA',
      advice: "Set kafka.tls.ca to the PEM file of the CA that signed the brokers' certificates.",
    },
  ],
  [
    /^CERT_(HAS_EXPIRED|NOT_YET_VALID)/,
    {
      reason: 'its certificate has expired or is not yet valid',
      advice: "Renew it, or correct this machine's clock.",
    },
  ],
  [
    /ALERT_(BAD_CERTIFICATE|CERTIFICATE_|UNKNOWN_CA)/,
    { reason: 'it wants a client certificate that it trusts', advice: CLIENT_CERTIFICATE },
  ],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, { reason: 'it does not speak TLS', advice: NOT_TLS }],
];

export function faultOf(error: NodeJS.ErrnoException, stage: Stage, { tls, sasl }: Security): Fault {
  const { code = '', message } = error;
  if (message === SPEAKS_TLS) return { reason: message, advice: 'Set "tls: true" under "kafka".' };
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    const { host, cert } = error as { host?: string; cert?: { subjectaltname?: string } };
    return {
      reason: `its certificate is for ${cert?.subjectaltname ?? 'another name'}, not for ${host}`,
      advice: 'Connect by a name that it lists, or set kafka.tls.serverName to one.',
    };
  }
  const known = TLS_FAULTS.find(([codes]) => codes.test(code));
  if (known) return known[1];
  const reason = SOCKET_FAULTS[code] ?? (code.startsWith('ERR_SSL_') ? code : message || code);
  if (reason !== CLOSED) return { reason };
  // A broker hangs up without a word on these three, so the moment is the only clue.
  if (tls && stage === 'new') return { reason: `${CLOSED} during the TLS handshake`, advice: NOT_TLS };
  if (tls && stage === 'secured')
    return { reason, advice: `It may want a client certificate. ${CLIENT_CERTIFICATE}` };
  if (!sasl && stage === 'greeted')
    return { reason, advice: 'A listener that wants a login does that. Set kafka.sasl.' };
  return { reason };
}
