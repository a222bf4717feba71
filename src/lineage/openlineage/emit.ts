import { appendFile } from 'node:fs/promises';
import type { Contract } from '../../core/contract/contract.ts';
import { SentinelError } from '../../core/errors.ts';
import type { Publisher } from '../results.ts';
import { Server } from '../server.ts';
import { runEventOf } from './facets.ts';

/** Undefined if the contract names no place for events. */
export function openLineagePublisher(
  contract: Contract,
  broker: string | undefined,
  signal?: AbortSignal,
): Publisher | undefined {
  const settings = contract.catalogs.openlineage ?? {};
  const { url, file, namespace = broker ? `kafka://${broker}` : 'kafka' } = settings;
  if (!url && !file) return undefined;
  const server = url ? new Server(contract, 'openlineage', { ...settings, url }, signal) : undefined;
  return async (batch) => {
    const events = batch.map((judgement) => runEventOf(judgement, namespace));
    if (server) {
      const endpoint = server.root;
      if (endpoint.pathname === '/') endpoint.pathname = '/api/v1/lineage';
      for (const body of events) await server.ask(endpoint, { body });
    }
    if (!file) return;
    const path = contract.resolvePath(file);
    await appendFile(path, events.map((event) => `${JSON.stringify(event)}\n`).join('')).catch((cause) => {
      throw new SentinelError(
        'file',
        `Cannot write ${path} (${cause.code}). Check lineage.openlineage.file.`,
        { cause },
      );
    });
  };
}
