/** The flags of `serve`, and those that add a dashboard or a report to other commands. */
import { type Command, Option } from 'commander';

export function htmlOption(): Option {
  return new Option('--html <file>', "also write the dashboard's views as one self-contained file");
}

export function dashboardListenOption(): Option {
  return new Option(
    '--listen <address>',
    "the dashboard's PORT (loopback) or HOST:PORT, which needs SENTINEL_TOKEN (default: 8080)",
  );
}

export function addServeCommand(onBus: (name: string, summary: string) => Command): void {
  onBus('serve', 'serve the dashboard: the fever chart, incidents, held windows and the reports affected')
    .addOption(dashboardListenOption())
    .option('--since <duration>', 'start with the verdicts written within this long (default: 35d)')
    .option('--read-only', 'offer no clear, release or discard')
    .action(async (flags) => (await import('./web-commands.ts')).serveCommand(flags));
}
