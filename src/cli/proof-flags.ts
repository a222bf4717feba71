/** The flags of the commands that test a contract: `backtest`, `drill` and `lint`. */
import type { Command } from 'commander';
import { collect, count } from './flags.ts';
import { htmlOption } from './web-flags.ts';

const commands = () => import('./proof-commands.ts');

export function addProofCommands(onBus: (name: string, summary: string) => Command): void {
  const onHistory = (name: string, summary: string, without = "the topics' history"): Command =>
    onBus(name, summary)
      .argument('[TABLE=PATH...]', `files to read (default: ${without})`)
      .option('--open-ended', 'the history may stop in mid-window');

  onHistory('backtest', 'count the pages that history would have caused; changes nothing')
    .option('--budget <pages>', 'propose thresholds that keep each table to this, such as 1/month')
    .addOption(htmlOption())
    .action(async (pairs, flags) => (await commands()).backtestCommand(pairs, flags));

  onHistory('drill', "inject producers' accidents into a copy of history, and show what catches them")
    .option('--table <name>', 'only this table has accidents; repeat for more', collect)
    .option('--accident <name>', 'only this accident, such as missing-rows; repeat for more', collect)
    .option(
      '--column <name>',
      'strike this column (default: those that the contract names); repeat for more',
      collect,
    )
    .option('--windows <n>', 'how long an accident lasts (default: 12)', count)
    .addOption(htmlOption())
    .action(async (pairs, flags) => (await commands()).drillCommand(pairs, flags));

  onHistory('lint', 'name checks that can never fire, or are always red', 'the contract alone')
    .option('--history', "also judge the topics' history")
    .action(async (pairs, flags) => (await commands()).lintCommand(pairs, flags));
}
