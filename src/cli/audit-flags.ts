/** The flags of `audit`, `trusted`, `resume` and `rollback`. */
import { type Command, Option } from 'commander';
import { collect, count } from './flags.ts';

const commands = () => import('./audit-commands.ts');

export function addAuditCommands(program: Command, brokers: () => Option): void {
  const withContract = (parent: Command, name: string, summary: string): Command =>
    parent
      .command(name)
      .description(summary)
      .option('--json', 'print JSON Lines')
      .option('-c, --contract <file>', 'the contract', 'sentinel.yaml');
  const onLog = (parent: Command, name: string, summary: string): Command =>
    withContract(parent, name, summary)
      .addOption(brokers())
      .addOption(
        new Option(
          '--dir <folder>',
          "use the audit log of files in this folder, and not the topics'",
        ).conflicts('brokers'),
      );
  const reading = (parent: Command, name: string, summary: string): Command =>
    onLog(parent, name, summary).argument('[table]', 'one table only');
  const deciding = (parent: Command, name: string, summary: string): Command =>
    onLog(parent, name, summary)
      .option('--who <name>', 'who decides (default: the user that runs this)')
      .option('--why <text>', 'the reason, which is recorded');

  deciding(program, 'resume', 'let a halted table publish again, and thaw its releases')
    .argument('<table>')
    .action(async (table, flags) => (await commands()).resumeCommand({ ...flags, table }));
  deciding(program, 'rollback', 'point readers at a signed release, and freeze the table there')
    .argument('<table>')
    .option('--to <release>', 'its number (default: the last)', count)
    .action(async (table, flags) => (await commands()).rollbackCommand({ ...flags, table }));
  reading(program, 'trusted', "show each table's trusted release and the actions in force").action(
    async (table, flags) => (await commands()).trustedCommand({ ...flags, table }),
  );

  const audit = program.command('audit').description('verify, read and sign the record of what was checked');
  reading(audit, 'verify', 'find edited, dropped or reordered entries, a cut tail and bad signatures').action(
    async (table, flags) => (await commands()).verifyCommand({ ...flags, table }),
  );
  reading(audit, 'log', 'show the latest entries')
    .option('--kind <kind>', 'such as evaluation, incident, clear or resume; repeat for more', collect)
    .option('--last <n>', 'entries of each table (default: 50)', count)
    .action(async (table, flags) => (await commands()).logCommand({ ...flags, table, kinds: flags.kind }));
  reading(audit, 'releases', 'show the latest signed releases')
    .option('--last <n>', 'releases of each table (default: 50)', count)
    .action(async (table, flags) => (await commands()).releasesCommand({ ...flags, table }));
  deciding(audit, 'seal', "sign a topic's passed windows now, or judge files and sign what passes")
    .argument('<TABLE|TABLE=PATH...>')
    .action(async (args, flags) => (await commands()).sealCommand(args, flags));
  reading(audit, 'export', 'copy chains and manifests to a folder, to verify with --dir')
    .requiredOption('--to <folder>', 'a new folder')
    .action(async (table, flags) => (await commands()).exportCommand({ ...flags, table }));
  withContract(audit, 'keygen', 'make the key pair that signs releases').action(async (flags) =>
    (await commands()).keygenCommand(flags),
  );
}
