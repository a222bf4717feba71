/** How a connection is secured. Secrets sit behind functions: they are read afresh, and no log can print them. */
import type { SecureContext } from 'node:tls';

export interface Tls {
  /** Called for each connection. */
  context(): SecureContext;
  /** The name that certificates must bear. Default: each broker's host. */
  readonly serverName?: string;
  readonly verify: boolean;
}

export interface PasswordSasl {
  readonly mechanism: 'PLAIN' | 'SCRAM-SHA-256' | 'SCRAM-SHA-512';
  credentials(): { username: string; password: string };
}

export interface TokenSasl {
  readonly mechanism: 'OAUTHBEARER';
  token(): Promise<string>;
  readonly extensions?: Readonly<Record<string, string>>;
}

export type Sasl = PasswordSasl | TokenSasl;

export interface Security {
  readonly tls?: Tls;
  readonly sasl?: Sasl;
}
