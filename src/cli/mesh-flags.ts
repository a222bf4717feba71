/** The flags of `mesh certify` and `mesh explain`. */
import { type Command, Option } from 'commander';
import { collect, count, number } from './flags.ts';

const commands = () => import('./mesh-commands.ts');
const list = (text: string): string[] => text.split(',').map((each) => each.trim());

export function addMeshCommands(program: Command, brokers: () => Option): void {
  const mesh = program.command('mesh').description('find which feeds hurt a model, alone or only together');
  const command = (name: string, summary: string): Command =>
    mesh
      .command(name)
      .description(summary)
      .argument('[TABLE=PATH...]', 'files to read (default: the topics)')
      .option('--json', 'print JSON Lines')
      .option('-c, --contract <file>', 'the contract (default: sentinel.yaml, if it is needed and there)')
      .addOption(brokers())
      .option(
        '--model <name>',
        'a model or feature view; the result is kept, and written onto it in the graph',
      )
      .option('--feeds <a,b,c>', "tables, or columns of the holdout (default: the model's upstreams)", list)
      .option('--deep', 'default to the upstreams at every depth')
      .option('--floor <x>', 'effects up to this size are noise (default: from the holdout)', number)
      .option('--noise <sd>', 'the standard error of one score, to derive the floor from', number)
      .optionsGroup('The model (give one):')
      .option('--score <command>', 'reads lines like {"degraded":["a","b"]}, and answers a number for each')
      .option('--predict <command>', 'reads lines like {"instances":[...]}, and answers a list for each')
      .option('--module <file>', 'a JS module that exports score or predict')
      .option('--endpoint <url>', 'takes those lines as POST bodies')
      .optionsGroup('Asking it:')
      .option('--timeout <duration>', 'for each answer (default: 60s)')
      .option('--periods <a,b,c>', 'for a model that scores: periods to ask about, oldest first', list)
      .optionsGroup('The probe, for a model that predicts:')
      .option('--label <column>', 'the column to predict')
      .option('--holdout <table>', 'the table that has it (default: the one that is no feed)')
      .option('--metric <name>', 'accuracy, mse, mae or logloss (default: accuracy)')
      .option('--key <columns>', "match rows by these (default: each table's key, less its time)", list)
      .option('--time <column>', "with no contract: the files' time column")
      .option('--lag <duration>', 'how much earlier the earlier values are (default: 24h)')
      .option('--from <time>', 'the first labelled row to use')
      .option('--to <time>', 'use only rows before this')
      .option('--every <duration>', 'cut the holdout into periods, such as 30d');

  command('certify', 'find how many feeds must fail together, and which').action(async (pairs, flags) =>
    (await commands()).certifyCommand(pairs, flags),
  );

  command('explain', 'attribute a fall in the metric to feeds, and say whether to retrain')
    .option('--baseline <TABLE=PATH>', 'a healthy copy, such as a backfill; repeat for more', collect)
    .optionsGroup('Attribution:')
    .option('--since <time>', 'when the fall began (default: the last 24 hours)')
    .option('--verdicts <file>', "from check --json (default: the files' or the published verdicts)")
    .option('--full', 'attribute even if the verdicts would settle it')
    .option('--lower-is-better', 'the score is an error or a loss')
    .option(
      '--group <name=a,b>',
      'for Owen values; repeat for more (default: by the job that writes them)',
      collect,
    )
    .addOption(
      new Option('--rank-by <values>', 'what chooses the culprits (default: shapley)').choices([
        'shapley',
        'asymmetric',
        'owen',
      ]),
    )
    .option('--samples <n>', 'orders to draw, above 12 feeds (default: 256)', count)
    .option('--seed <n>', 'seeds the draws (default: 1)', number)
    .optionsGroup('The retrain trigger:')
    .option('--lasts <k>', 'windows that the impact must last (default: 3)', count)
    .option('--min-impact <x>', 'the least rise that matters (default: 1% of the metric)', number)
    .option('--impacts <x,y,z>', "earlier windows' impacts (default: those that are kept)", (text) =>
      list(text).map(number),
    )
    .action(async (pairs, flags) => (await commands()).explainCommand(pairs, flags));
}
