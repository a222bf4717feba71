import { PASSPHRASE, PASSWORD } from '../../support/kafka/secured.ts';

export const ref = (name) => `\${${name}}`;
export const WRONG = 'n0t-the-passw0rd';
export const ENV = { KAFKA_PASSWORD: PASSWORD, KEY_PASSPHRASE: PASSPHRASE, WRONG };
export const TLS = { ca: 'ca.pem' };
export const login = (mechanism, username = 'root', variable = 'KAFKA_PASSWORD') => ({
  mechanism,
  username,
  password: ref(variable),
});

export const MUTUAL = { ...TLS, cert: 'client.pem', key: 'client.key', passphrase: ref('KEY_PASSPHRASE') };
const STRANGER = { ...TLS, cert: 'stranger.pem', key: 'stranger.key' };

/** The mistake, the listener, the settings under `kafka`, and the message. */
export const MISTAKES = [
  [
    'a wrong PLAIN password',
    'secure',
    { tls: TLS, sasl: login('PLAIN', 'root', 'WRONG') },
    /refused the PLAIN login.*password/,
  ],
  [
    'an unknown SCRAM user',
    'secure',
    { tls: TLS, sasl: login('SCRAM-SHA-256', 'who') },
    /refused the SCRAM-SHA-256 login.*username/,
  ],
  ['no TLS on a TLS port', 'secure', { sasl: login('PLAIN') }, /it speaks TLS.*"tls: true"/],
  ['TLS on a plain port', 'open', { tls: TLS }, /during the TLS handshake.*remove kafka.tls/],
  ['no CA', 'secure', { tls: true }, /unknown CA.*kafka.tls.ca/],
  ['another CA', 'secure', { tls: { ca: 'other-ca.pem' } }, /unknown CA.*kafka.tls.ca/],
  [
    'a wrong host name',
    'secure',
    { tls: { ...TLS, serverName: 'else.test' } },
    /is for .*broker.test, not for else.test/,
  ],
  [
    'a mechanism that is not enabled',
    'brief',
    { sasl: login('PLAIN') },
    /not enabled PLAIN.*one of: .*SCRAM-SHA-512/,
  ],
  ['no login', 'secure', { tls: TLS }, /wants a login.*kafka.sasl/],
  ['a login where none is taken', 'open', { sasl: login('PLAIN') }, /takes no SASL login/],
  ['no client certificate', 'mutual', { tls: TLS }, /client certificate.*kafka.tls.cert/],
  ['an untrusted client certificate', 'mutual', { tls: STRANGER }, /client certificate.*kafka.tls.cert/],
  [
    'a token that is no JWT',
    'brief',
    { sasl: { mechanism: 'OAUTHBEARER', token: ref('WRONG') } },
    /refused the OAUTHBEARER login.*invalid_token/,
  ],
] as const;

/** Three hours of orders, of which the first repeats a key and so is held. */
export const estate = (name) => ({
  name,
  window: '1h',
  events: 'avro',
  clearAfter: 'never',
  topics: Object.fromEntries(
    ['verdicts', 'alert', 'quarantine', 'notices', 'schemas'].map((key) => [key, `${name}-${key}`]),
  ),
  tables: {
    shops: { topic: `${name}-shops`, static: true, key: ['shop'] },
    orders: {
      topic: `${name}-orders`,
      time: 'at',
      key: ['id'],
      gate: true,
      references: [{ columns: ['shop'], to: 'shops' }],
    },
  },
});
export const data = (write) => {
  const order = (_, at) =>
    `${at < 30 ? at % 10 : at},s${at % 2},${new Date(Date.UTC(2024, 0, 1, 0, at * 2)).toISOString()}`;
  return {
    shops: [write('shops.csv', 'shop,city\ns0,Oslo\ns1,Rome\n')],
    orders: [write('orders.csv', ['id,shop,at', ...Array.from({ length: 90 }, order)].join('\n'))],
  };
};
