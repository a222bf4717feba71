import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { ROOT } from '../../scripts/tools.mjs';

export const readYaml = (path) => parse(readFileSync(join(ROOT, path), 'utf8'), { merge: true });
export const { services } = readYaml('docker-compose.yml');
