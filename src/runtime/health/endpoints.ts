/** /metrics, /healthz and /readyz. */
import type { Logger } from 'pino';
import { type Handler, listen, parseAddress, reply } from '../http.ts';

export type Sample = readonly [labels: Record<string, string>, value: number | null | undefined];

/** A name that ends in `_total` is a counter. A sample without a value is left out. */
export interface Metric {
  readonly name: string;
  readonly help: string;
  readonly samples: readonly Sample[];
}

/** Both answer from memory, so that they also work while the brokers are down. */
export interface Probes {
  metrics(): Metric[];
  /** Why it is not ready. */
  problems(): string[];
}

export interface ListenOptions {
  /** PORT, on loopback, or HOST:PORT: serve /metrics, /healthz and /readyz there. */
  readonly listen?: string | number;
  onListening?(url: string): void;
}

/** `contract` is the contract's name, which labels every sample. Other paths get a 404. */
export function operationsHandler(contract: string, probes: Probes): Handler {
  return async ({ method, url = '' }, response) => {
    if (method !== 'GET' && method !== 'HEAD')
      return reply(response.setHeader('allow', 'GET, HEAD'), 405, 'Use GET.\n');
    const [path] = url.split('?');
    if (path === '/healthz') return reply(response, 200, 'ok\n');
    if (path === '/readyz') {
      const problems = probes.problems();
      return reply(response, problems.length > 0 ? 503 : 200, `${problems.join('\n') || 'ready'}\n`);
    }
    if (path !== '/metrics') return reply(response, 404, 'Try /metrics, /healthz or /readyz.\n');
    const registry = await registryOf(contract, [...probes.metrics(), ...processMetrics()]);
    reply(response, 200, await registry.metrics(), registry.contentType);
  };
}

export async function withEndpoints<Result>(
  options: ListenOptions,
  { name, probes, log }: { name: string; probes: Probes; log: Logger },
  work: () => Promise<Result>,
): Promise<Result> {
  if (options.listen === undefined) return work();
  const listener = await listen(parseAddress(options.listen), operationsHandler(name, probes), log);
  log.info({ url: listener.url }, 'serving /metrics, /healthz and /readyz');
  options.onListening?.(listener.url);
  return work().finally(() => listener.close());
}

/** A fresh one for each scrape, so that a table or a check that has gone leaves no series behind. */
async function registryOf(contract: string, metrics: readonly Metric[]) {
  const { Counter, Gauge, Registry } = await import('prom-client');
  const registry = new Registry();
  registry.setDefaultLabels({ contract });
  for (const { name, help, samples } of metrics) {
    const known = samples.flatMap(([labels, value]) =>
      typeof value === 'number' ? [{ labels, value }] : [],
    );
    if (known.length === 0) continue;
    const settings = { name, help, labelNames: Object.keys(known[0].labels), registers: [registry] };
    const metric = name.endsWith('_total') ? new Counter(settings) : new Gauge(settings);
    for (const { labels, value } of known) metric.inc(labels, value);
  }
  return registry;
}

/** The library's own set has gauges named like counters, which promtool refuses. */
function processMetrics(): Metric[] {
  const { user, system } = process.cpuUsage();
  const one = (name: string, help: string, value: number): Metric => ({ name, help, samples: [[{}, value]] });
  return [
    one('process_cpu_seconds_total', 'User and system time.', (user + system) / 1e6),
    one('process_resident_memory_bytes', 'Resident memory.', process.memoryUsage.rss()),
    one('process_start_time_seconds', 'When the process started.', performance.timeOrigin / 1000),
  ];
}
