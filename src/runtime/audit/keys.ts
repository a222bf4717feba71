/** The key that signs releases, and the public keys whose signatures count. No message quotes a key. */
import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Contract } from '../../core/contract/contract.ts';
import { contractError } from '../../core/contract/problems.ts';
import { SentinelError } from '../../core/errors.ts';
import { readFileAt, readSecret } from '../secrets.ts';
import { sha256 } from './lines.ts';

export type KeySource = Pick<Contract, 'audit' | 'locate' | 'resolvePath'>;

export interface Signer {
  readonly id: string;
  readonly key: KeyObject;
}

/** By id. */
export type TrustedKeys = ReadonlyMap<string, KeyObject>;

const SIGNING_FILE = 'signing.pem';
export const NO_KEY = 'there is no signing key. Make one with "sentinel audit keygen", or set audit.key';

/** It reads no secret. */
export function hasSigner({ audit, resolvePath }: KeySource): boolean {
  return audit.key !== undefined || existsSync(resolvePath(join(audit.keys, SIGNING_FILE)));
}

export function signerOf(contract: KeySource): Signer | undefined {
  const { key: reference, keys } = contract.audit;
  const file = join(keys, SIGNING_FILE);
  if (!hasSigner(contract)) return undefined;
  const at = ['audit', reference ? 'key' : 'keys'];
  const pem = reference ? readSecret(contract, at, reference) : readFileAt(contract, at, file);
  const key = ed25519(createPrivateKey, pem);
  if (key) return { id: keyId(createPublicKey(key)), key };
  const message = `${reference ?? file} is not an unencrypted Ed25519 private key in PEM. Make one with "sentinel audit keygen".`;
  throw contractError([{ at, message }], contract.locate);
}

/** Only the `*.pub` files, so that verifying needs no secret. */
export function trustedKeysOf(contract: KeySource): TrustedKeys {
  const { keys } = contract.audit;
  const folder = contract.resolvePath(keys);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.pub')) : [];
  return new Map(
    names.map((name) => {
      const at = ['audit', 'keys'];
      const key = ed25519(createPublicKey, readFileAt(contract, at, join(keys, name)));
      if (key) return [keyId(key), key];
      const message = `${join(folder, name)} is not an Ed25519 public key in PEM. Move it out of the folder.`;
      throw contractError([{ at, message }], contract.locate);
    }),
  );
}

export function trustedKeyOf(pem: string): TrustedKeys {
  const key = ed25519(createPublicKey, pem);
  if (key) return new Map([[keyId(key), key]]);
  throw new SentinelError('usage', 'publicKey is not an Ed25519 key in PEM. Give the text of the .pub file.');
}

/** It never replaces a signing key, and keeps the new one out of Git. */
export function generateKeys(folder: string): { id: string; signingKey: string; publicKey: string } {
  const pair = generateKeyPairSync('ed25519');
  const id = keyId(pair.publicKey);
  const [signingKey, publicKey] = [SIGNING_FILE, `${id}.pub`].map((name) => join(folder, name));
  if (existsSync(signingKey)) {
    const advice = 'To change keys, move it away and keep its .pub file, which old releases need.';
    throw new SentinelError('usage', `${signingKey} exists already. ${advice}`);
  }
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, '.gitignore'), '*.pem\n', { flag: 'a' });
    writeFileSync(publicKey, pair.publicKey.export({ type: 'spki', format: 'pem' }));
    const pem = pair.privateKey.export({ type: 'pkcs8', format: 'pem' });
    writeFileSync(signingKey, pem, { mode: 0o600, flag: 'wx' });
  } catch (cause) {
    throw new SentinelError('file', `Cannot write keys to ${folder}: ${(cause as Error).message}.`, {
      cause,
    });
  }
  return { id, signingKey, publicKey };
}

function keyId(publicKey: KeyObject): string {
  return sha256(publicKey.export({ type: 'spki', format: 'der' })).slice(0, 16);
}

function ed25519(create: (pem: string) => KeyObject, pem: string): KeyObject | undefined {
  try {
    const key = create(pem);
    return key.asymmetricKeyType === 'ed25519' ? key : undefined;
  } catch {
    return undefined;
  }
}
