import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';
import { openEmbeddedLog } from '../../../src/bus/embedded/index.ts';
import { busConformance } from '../conformance.ts';

const folder = mkdtempSync(join(tmpdir(), 'sentinel-log-'));
afterAll(() => rmSync(folder, { recursive: true }));

busConformance('The embedded log', () => openEmbeddedLog(folder));
