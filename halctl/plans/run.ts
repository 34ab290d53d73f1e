import { Args, Command, Flags } from '@oclif/core';
import { expandPath } from '../../platform/paths.js';
import { planCard, planRunCommand } from '../../protocol/commands/index.js';
import { Client } from '../client/client.js';
import { findConnection } from '../client/connection.js';
import { GLOBAL_FLAGS } from '../flags.js';
import { processTerminal } from '../terminal/terminal.js';
import { readPlanFile } from './plan-file.js';
import { callAndWait, WAIT_FLAG } from './wait.js';

export class PlanRun extends Command {
  static override summary = planRunCommand.summary;
  static override examples = ['halctl plan run plan.yaml --project app --wait'];
  static override args = {
    file: Args.string({ description: 'The plan, in JSON or YAML', required: true, ignoreStdin: true }),
  };
  static override flags = {
    project: Flags.string({ description: 'The project of each task that names none' }),
    verify: Flags.string({ description: 'The verify command of each task that has none' }),
    node: Flags.string({ description: 'The node to run on' }),
    ...WAIT_FLAG,
    ...GLOBAL_FLAGS,
  };

  async run(): Promise<void> {
    const { args, flags } = await this.parse(PlanRun);
    const { project, verify, node, json } = flags;
    const input = readPlanFile(expandPath(args.file, process.cwd()), { project, verify, node });
    const [client, terminal] = [new Client(findConnection(flags)), processTerminal()];

    if (flags.wait) {
      process.exitCode = await callAndWait(planRunCommand, { input, flags, json, client, terminal });
      return;
    }
    const { result, raw } = await client.call(planRunCommand, input);
    if (json) terminal.printJson(raw);
    else terminal.printCard(planCard(result));
  }
}
