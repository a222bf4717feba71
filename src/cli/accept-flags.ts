import type { Command } from 'commander';

export function addAcceptCommand(onBus: (name: string, summary: string) => Command): void {
  onBus('accept', "take the level that a table's checks are firing on as the norm")
    .argument('<table>')
    .option('--check <name>', 'one check only, such as volume (default: all that are firing)')
    .option('--column <name>', 'one column only')
    .option('--who <name>', 'who decides (default: the user that runs this)')
    .option('--why <text>', 'the reason, which is recorded')
    .option('--dry-run', 'show what would be accepted')
    .action(async (table, flags) => (await import('./accept-command.ts')).acceptCommand({ ...flags, table }));
}
