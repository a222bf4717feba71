/** `serve`. */
import { type ServeOptions, serve } from '../jobs/serve.ts';
import { Terminal } from './terminal.ts';

export function dashboardLine(url: string): string {
  return `The dashboard is at ${url} (Ctrl-C stops it)`;
}

export async function serveCommand(flags: ServeOptions & { json?: boolean }): Promise<void> {
  const terminal = new Terminal(flags.json ?? false, true);
  await serve({
    ...flags,
    log: terminal.log,
    signal: terminal.stopSignal(),
    onListening: (url) => terminal.say({ type: 'listening', url }, dashboardLine(url)),
    onReady: () => terminal.say({ type: 'ready' }, undefined),
  });
}
