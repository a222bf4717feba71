import { tlsOf } from '../kafka-security.ts';
import { type Access, readSecret } from '../secrets.ts';
import type { RegistryAccess } from './registry-link.ts';

/** Credentials are read when they are used, so commands that ask the registry nothing need none. */
export function registryAccessOf(contract: Access): RegistryAccess | undefined {
  const { registry } = contract;
  if (!registry) return undefined;
  const read = (key: string, text: string) => readSecret(contract, ['registry', key], text);
  const { url, username, password, token, tls, timeout, apicurioIds } = registry;
  return {
    url: read('url', url),
    timeoutMs: timeout,
    apicurioIds,
    credentials() {
      const given = tls && tlsOf(contract, tls, 'registry');
      return {
        username: username && read('username', username),
        password: password && read('password', password),
        token: token && read('token', token),
        tls: given && {
          secureContext: given.context(),
          servername: given.serverName,
          rejectUnauthorized: given.verify,
        },
      };
    },
  };
}
