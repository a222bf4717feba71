import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generateKeys } from '../../src/runtime/audit/keys.ts';

/** One key pair signs the releases of every seed. */
export const KEYS = mkdtempSync(join(tmpdir(), 'sentinel-keys-'));
export const PUBLIC_KEY = readFileSync(generateKeys(KEYS).publicKey, 'utf8');

export const removeKeys = () => rmSync(KEYS, { recursive: true, force: true });
