/** The flags of `lineage` and its subcommands. */
import type { Command, Option } from 'commander';
import { collect } from './flags.ts';

const commands = () => import('./lineage-commands.ts');

export function addLineageCommands(
  withContract: (name: string, summary: string) => Command,
  brokers: () => Option,
): void {
  const lineage = withContract('lineage', 'show the graph of jobs, tables, reports and models')
    .argument('[name]', 'one node: what is downstream of it and what it is made from, nearest first')
    .action(async (name, flags) => (await commands()).lineageCommand(name, flags));
  const below = (name: string, summary: string): Command =>
    lineage.command(name).description(summary).configureHelp({ showGlobalOptions: true });

  below('leakage', 'find features made from something that changed after a cutoff; exits 1 if any is')
    .argument('[name...]', 'models or features (default: every model)')
    .requiredOption('--cutoff <time>', 'the time of the prediction')
    .option(
      '--allow <name>',
      "a feature or source that may change later, or a pattern such as 'dim_*'; repeat for more",
      collect,
    )
    .option('--changed <NAME=TIME>', 'when a node last changed; repeat for more', collect)
    .action(async (names, _, self: Command) =>
      (await commands()).leakageCommand(names, self.optsWithGlobals()),
    );

  below('publish', 'write check results to DataHub as assertions, and to OpenLineage as quality facets')
    .argument('[file]', 'what "check --json" printed (default: follow the verdict topic)')
    .addOption(brokers())
    .option('--until-end', 'send what the topic holds now, then exit')
    .option('--since <duration>', 'start this far back (default: where it last stopped, or else 24h)')
    .action(async (file, _, self: Command) =>
      (await commands()).publishCommand(file, self.optsWithGlobals()),
    );
}
