/** One broker with the standard authorizer and a listener for each way to connect. */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { freePorts, javaArguments, startCluster } from './cluster.ts';

const HOST = '127.0.0.1';
export const PASSWORD = 'p4ss=w0rd,$&-unseen';
export const PASSPHRASE = 'open-sesame-91';
const SESSION_MS = 2000;
/** They log in with PLAIN, and start with no rights. */
const USERS = [
  'run',
  'status',
  'replay',
  'revise',
  'pager',
  'release',
  'produce',
  'doctor',
  'nobody',
  'partial',
];

/** Writes NAME.pem and NAME.key for ca, other-ca, broker, client (whose key is encrypted) and stranger. */
export function makeCertificates(folder: string): void {
  const make = (name: string, ...more: string[]) => {
    const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-keyout', `${name}.key`];
    const args = [
      'req',
      '-x509',
      '-days',
      '2',
      '-subj',
      `/CN=${name}`,
      '-out',
      `${name}.pem`,
      ...key,
      ...more,
    ];
    execFileSync('openssl', args, { cwd: folder, stdio: 'pipe' });
  };
  const signedBy = (ca: string) => [
    '-CA',
    `${ca}.pem`,
    '-CAkey',
    `${ca}.key`,
    '-addext',
    'basicConstraints=CA:FALSE',
  ];
  make('ca', '-nodes');
  make('other-ca', '-nodes');
  make('broker', '-nodes', ...signedBy('ca'), '-addext', `subjectAltName=IP:${HOST},DNS:broker.test`);
  make('client', '-passout', `pass:${PASSPHRASE}`, ...signedBy('ca'));
  make('stranger', '-nodes', ...signedBy('other-ca'));
}

export function unsecuredJwt(subject: string, lifetimeS: number): string {
  const nowS = Date.now() / 1000;
  const parts = [{ alg: 'none' }, { sub: subject, iat: nowS - 60, exp: nowS + lifetimeS }];
  return `${parts.map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.`;
}

export async function startSecuredKafka(folder: string) {
  makeCertificates(folder);
  const keystore = join(folder, 'keystore.pem');
  writeFileSync(
    keystore,
    ['broker.key', 'broker.pem'].map((name) => readFileSync(join(folder, name))).join(''),
  );
  const protocols = {
    CLIENT: 'PLAINTEXT',
    SECURE: 'SASL_SSL',
    MUTUAL: 'SSL',
    BRIEF: 'SASL_PLAINTEXT',
    CONTROLLER: 'PLAINTEXT',
  };
  const names = Object.keys(protocols);
  const ports = await freePorts(names.length);
  const [open, secure, mutual, brief, controller] = ports.map((port) => `${HOST}:${port}`);
  const listeners = names.map((name, at) => `${name}://${HOST}:${ports[at]}`);
  const login = (module: string, options = '') =>
    `org.apache.kafka.common.security.${module} required ${options};`;
  const users = ['root', ...USERS].map((user) => `user_${user}="${PASSWORD}"`).join(' ');
  const plain = login('plain.PlainLoginModule', users);
  const scram = login('scram.ScramLoginModule');
  const bearer = login('oauthbearer.OAuthBearerLoginModule', 'unsecuredLoginStringClaim_sub="broker"');

  const tools = spawn(
    'java',
    await javaArguments(fileURLToPath(new URL('Administrator.java', import.meta.url)), []),
  );
  let complaints = '';
  tools.stderr.on('data', (text) => {
    complaints += text;
  });
  const answers = createInterface(tools.stdout)[Symbol.asyncIterator]();
  const tool = async (words: readonly string[]) => {
    tools.stdin.write(`${words.join('\t')}\n`);
    const { value } = await answers.next();
    if (value !== 'done') throw new Error(`${words.join(' ')}: ${value}\n${complaints.slice(-2000)}`);
  };

  const cluster = await startCluster({
    ports: [ports[0]],
    settings: {
      listeners: listeners.join(','),
      'advertised.listeners': listeners.slice(0, -1).join(','),
      'listener.security.protocol.map': Object.entries(protocols)
        .map((pair) => pair.join(':'))
        .join(','),
      'inter.broker.listener.name': 'CLIENT',
      'controller.quorum.voters': `0@${controller}`,
      'num.network.threads': 1,
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      'super.users': 'User:ANONYMOUS;User:root;User:CN=client',
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.location': keystore,
      'ssl.truststore.type': 'PEM',
      'ssl.truststore.location': join(folder, 'ca.pem'),
      'listener.name.mutual.ssl.client.auth': 'required',
      'listener.name.secure.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER',
      'listener.name.secure.plain.sasl.jaas.config': plain,
      'listener.name.secure.scram-sha-256.sasl.jaas.config': scram,
      'listener.name.secure.scram-sha-512.sasl.jaas.config': scram,
      'listener.name.secure.oauthbearer.sasl.jaas.config': bearer,
      'listener.name.brief.sasl.enabled.mechanisms': 'SCRAM-SHA-512,OAUTHBEARER',
      'listener.name.brief.scram-sha-512.sasl.jaas.config': scram,
      'listener.name.brief.oauthbearer.sasl.jaas.config': bearer,
      'listener.name.brief.scram-sha-512.connections.max.reauth.ms': SESSION_MS,
      'listener.name.brief.oauthbearer.connections.max.reauth.ms': SESSION_MS,
    },
  }).catch((error) => {
    tools.kill();
    throw error;
  });

  return {
    /** Plaintext with every right; TLS with SASL; mutual TLS; SASL with short sessions and no TLS. */
    addresses: { open, secure, mutual, brief },
    addScramUser: (mechanism: string, user: string) => tool(['scram', open, mechanism, user, PASSWORD]),
    /** A shell splits the lines into words, and Kafka's own tools carry them out, on the open listener. */
    async administer(lines: readonly string[]) {
      const shims = ['kafka-topics', 'kafka-acls', 'kafka-configs'].map(
        (name) => `${name}() { local IFS=$'\\t'; echo ${name}"$IFS$*"; }`,
      );
      const script = execFileSync('bash', ['-ec', [...shims, ...lines].join('\n')], { encoding: 'utf8' });
      for (const line of script.split('\n').filter(Boolean)) {
        const words = line.split('\t').filter((word) => !/^--(bootstrap-server|command-config)=/.test(word));
        await tool([...words, `--bootstrap-server=${open}`]);
      }
    },
    async stop() {
      await Promise.all([tools.kill() && once(tools, 'exit'), cluster.stop()]);
    },
  };
}
