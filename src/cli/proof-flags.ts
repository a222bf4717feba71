/** The flags of the commands that test a contract: `lint`, `backtest` and `drill`. */
import type { Command } from 'commander';

const commands = () => import('./proof-commands.ts');

export function addProofCommands(onBus: (name: string, summary: string) => Command): void {
  onBus('lint', 'name checks that can never fire, or are always red').action(async (flags) =>
    (await commands()).lintCommand(flags),
  );
}
