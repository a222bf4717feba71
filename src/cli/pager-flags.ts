/** The flags of `pager` and `digest`. */
import { type Command, Option } from 'commander';

const commands = () => import('./pager-commands.ts');

export function listenOption(): Option {
  return new Option(
    '--listen <address>',
    'serve /metrics, /healthz and /readyz on PORT (loopback) or HOST:PORT',
  );
}

export function addPagerCommands(onBus: (name: string, summary: string) => Command): void {
  const pager = onBus('pager', "deliver alerts and the daily digest to the contract's notify")
    .option('--until-end', 'deliver what the topic holds now, then exit')
    .option('--patience <duration>', 'with --until-end: how long to retry a sink that fails (default: 35s)')
    .addOption(listenOption())
    .action(async (flags) => (await commands()).pagerCommand(flags));
  const below = (name: string, summary: string): Command =>
    pager.command(name).description(summary).configureHelp({ showGlobalOptions: true });

  below('test', 'open and resolve a made-up incident at each sink')
    .argument('[sink]', 'one sink, by its name')
    .option('--hold <duration>', 'leave it open this long, so that a phone has time to ring')
    .action(async (sink, _, self: Command) => (await commands()).testCommand(sink, self.optsWithGlobals()));

  below('silence', 'hold pages for a while; what is still open afterwards pages then')
    .argument('<table>', "a table, or a pattern such as 'shop_*'")
    .requiredOption('--for <duration>', 'such as 2h')
    .requiredOption('--why <text>', 'the reason, which is recorded')
    .option('--check <name>', 'one check only')
    .option('--from <time>', 'when it starts (default: now)')
    .option('--who <name>', 'who decides (default: the user that runs this)')
    .action(async (table, _, self: Command) =>
      (await commands()).silenceCommand(table, self.optsWithGlobals()),
    );

  below('silences', 'list the silences in force or to come').action(async (_, self: Command) =>
    (await commands()).silencesCommand(self.optsWithGlobals()),
  );

  below('unsilence', 'end a silence now')
    .argument('<id>', 'from "pager silences"')
    .action(async (id, _, self: Command) => (await commands()).unsilenceCommand(id, self.optsWithGlobals()));

  onBus('digest', 'print warnings, open quarantines and unknown checks')
    .option('--since <when>', 'verdicts written since this time, or within this duration (default: 24h)')
    .option('--owner <name>', "one owner's tables")
    .action(async (flags) => (await commands()).digestCommand(flags));
}
