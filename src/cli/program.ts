/** The commands and their flags. Each command's code loads only when it runs, so that --help is quick. */
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import { DEFAULT_PROBABILITIES } from '../../producers/estate/settings.ts';
import { addAcceptCommand } from './accept-flags.ts';
import { addAuditCommands } from './audit-flags.ts';
import { brokerList, collect, count, number, offsetRanges, share } from './flags.ts';
import { addLineageCommands } from './lineage-flags.ts';
import { addMeshCommands } from './mesh-flags.ts';
import { addPagerCommands, listenOption } from './pager-flags.ts';
import { addProofCommands } from './proof-flags.ts';
import { addServeCommand, dashboardListenOption, htmlOption } from './web-flags.ts';

const commands = () => import('./commands.ts');
const initCommands = () => import('./init-commands.ts');

export function createProgram(): Command {
  const { version } = createRequire(import.meta.url)('stream-sentinel/package.json');
  const program = new Command('sentinel')
    .description(
      'Judges Kafka topics and files window by window: volume, nulls, duplicates, orphans, freshness, drift.',
    )
    .version(version)
    .addHelpText(
      'after',
      '\nExit status: 0 with nothing CRITICAL, 1 with something CRITICAL, 2 when it could not do its job.',
    )
    .exitOverride();

  const command = (name: string, summary: string): Command =>
    program.command(name).description(summary).option('--json', 'print JSON Lines');
  const withContract = (name: string, summary: string): Command =>
    command(name, summary).option('-c, --contract <file>', 'the contract', 'sentinel.yaml');
  const brokers = (): Option =>
    new Option(
      '--brokers <list>',
      'host:port,... (default: those of the contract, or the embedded log)',
    ).argParser(brokerList);
  const onBus = (name: string, summary: string): Command => withContract(name, summary).addOption(brokers());

  const demo = command('demo', 'judge a synthetic estate with injected incidents, and score the result')
    .option('--seed <n>', 'seeds rows and incidents', number, 42)
    .option('--days <n>', 'simulated days', number, 10)
    .addOption(
      new Option('--cadence <kind>', 'how rows arrive').choices(['stream', 'daily']).default('stream'),
    )
    .option('--storm', 'four times the incidents on days 20 to 33')
    .option('--vol-warn <share>', "the volume check's WARN threshold (default: 15%)", share)
    .option('--arrears-scale <factor>', 'scales the largest table (default: 1)', number)
    .option('--brokers <list>', 'host:port,... (default: a temporary embedded log)', brokerList)
    .option('--serve', 'show it on the dashboard, until Ctrl-C')
    .addOption(dashboardListenOption())
    .addOption(htmlOption())
    .action(async (flags) => (await commands()).demoCommand(flags));
  for (const [kind, chance] of Object.entries(DEFAULT_PROBABILITIES)) {
    demo.option(`--p-${kind} <share>`, `daily probability of that incident (default: ${chance})`, share);
  }

  command('init', 'read files or topics, and write a commented contract for them')
    .argument('[FILE...]', 'each a table named after it, or TABLE=PATH')
    .option('--topic <name>', "a topic, or a pattern such as 'shop.*'; repeat for more", collect)
    .addOption(brokers())
    .option('--registry <url>', 'a Confluent-compatible schema registry')
    .option('-c, --contract <file>', 'a contract whose kafka and registry settings to use')
    .option('--timezone <zone>', 'for days, and times without a zone (default: UTC)')
    .option('-o, --output <file>', 'where to write, or - for standard output', 'sentinel.yaml')
    .option('--force', 'overwrite it')
    .action(async (files, flags) => (await initCommands()).initCommand(files, flags));

  command(
    'import',
    'turn an Open Data Contract Standard v3 file into a contract, and list what is not enforced',
  )
    .argument('<file>', 'any command also takes it as it is, with -c')
    .option('-o, --output <file>', 'where to write, or - for standard output', 'sentinel.yaml')
    .option('--force', 'overwrite it')
    .action(async (file, flags) => (await import('./import-command.ts')).importCommand(file, flags));

  withContract('check', 'judge files; keeps no state. With no contract, it infers one')
    .option('--audit', "append each evaluation to the audit log in the contract's audit.dir")
    .addOption(htmlOption())
    .option('--junit <file>', 'also write JUnit XML: a case for each check, failed if it was CRITICAL')
    .option('--open-ended', 'the files may stop in mid-window (assumed with no contract)')
    .option('--timezone <zone>', 'with no contract: for days, and times without a zone (default: UTC)')
    .argument(
      '<TABLE=PATH...>',
      'CSV, JSON, Avro or Parquet: a file, folder or glob, or - for standard input',
    )
    .action(async (pairs, flags, check: Command) => {
      if (check.getOptionValueSource('contract') === 'default' && !existsSync(flags.contract))
        return (await initCommands()).guessCommand(pairs, flags);
      if (flags.timezone) check.error(`sentinel: ${flags.contract} sets the time zone. Drop --timezone.`);
      return (await commands()).checkCommand((await initCommands()).pairsOf(pairs), flags);
    });

  onBus('produce', 'write files to topics as Avro, in time order')
    .argument(
      '<TABLE=PATH...>',
      'CSV, JSON, Avro or Parquet: a file, folder or glob, or - for standard input',
    )
    .option('--partitions <n>', "for topics that it creates (default: the cluster's own)", count)
    .action(async (pairs, flags) => (await commands()).produceCommand(pairs, flags));

  onBus('run', 'judge topics, and publish verdicts, alerts and quarantine events')
    .option('--until-end', 'read to the end offsets seen at the start, then exit')
    .addOption(new Option('--only <role>', 'run one role alone').choices(['checker', 'gate']))
    .option('--threads <n>', 'scan threads; 0 for none (default: as many as a backlog pays for)', number)
    .addOption(listenOption())
    .action(async (flags) => (await commands()).runCommand(flags));

  addPagerCommands(onBus);
  addServeCommand(onBus);

  onBus('replay', 'judge past windows again; pages nobody')
    .option('--day <date>', "YYYY-MM-DD, in the table's time zone")
    .option('--from <time>', 'the first window is the one that holds this time')
    .option('--to <time>', 'the last window is the one before this time')
    .option('--offsets <ranges>', 'from an alert, as partition:from-to,...; needs --table', offsetRanges)
    .option('--table <name>', 'one table only')
    .option('--diff [contract]', 'show what this contract, or the one given with -c, would have changed')
    .option('--revise', 'judge with the rows that came late, and publish new revisions')
    .action(async (flags) => (await commands()).replayCommand(flags));

  addProofCommands(onBus);

  onBus('status', 'show tables, open incidents, held rows and lag').action(async (flags) =>
    (await commands()).statusCommand(flags),
  );

  onBus('release', "clear a table's quarantine, or release or discard held windows")
    .argument('<table>', 'with no --window or --all, it is cleared and its healthy held windows flow on')
    .option('--window <time>', 'a held window, by a time within it; repeat for more', collect)
    .addOption(new Option('--all', 'every held window').conflicts('window'))
    .option('--discard', 'leave the rows in quarantine for good')
    .option('--who <name>', 'who decides (default: the user that runs this)')
    .option('--why <text>', 'the reason, which is recorded')
    .option('--dry-run', 'show what would happen')
    .action(async (table, flags) => (await commands()).releaseCommand(table, flags));

  addAcceptCommand(onBus);
  addLineageCommands(withContract, brokers);
  addAuditCommands(program, brokers);
  addMeshCommands(program, brokers);

  onBus('doctor', 'test the connection, ACLs, topics and a sample of each table; changes nothing')
    .option('--for <commands>', 'those whose ACLs count (default: run,doctor)', (text) => text.split(','))
    .option('--commands', 'only print the kafka-topics and kafka-acls commands for this contract')
    .option('--principal <name>', 'whom printed ACLs are for (default: the SASL user)')
    .action(async (flags) => (await commands()).doctorCommand(flags));

  return program;
}
