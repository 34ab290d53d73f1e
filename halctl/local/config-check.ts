import { Args, Command } from '@oclif/core';
import { checkConfigFile } from '../../platform/config/index.js';
import { OFFLINE_FLAGS } from '../flags.js';
import { processTerminal } from '../terminal/terminal.js';

export class ConfigCheck extends Command {
  static override summary =
    "Check a supervisor's or an agent's config file, or a manifest, and list every problem.";
  static override examples = [
    'halctl config check',
    'halctl config check /etc/hal-o-swarm/agent.config.json',
  ];
  static override flags = OFFLINE_FLAGS;
  static override args = {
    file: Args.string({ description: 'The file; else the one that a daemon would read', ignoreStdin: true }),
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(ConfigCheck);
    const { file, kind } = await checkConfigFile(args.file);

    const noun = kind === 'manifest' ? kind : `${kind} config`;
    if (flags.json) processTerminal().printJson({ file, kind });
    else processTerminal().print({ text: `${file} is a valid ${noun}.`, tone: 'good' });
  }
}
