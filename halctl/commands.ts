import type { Command } from '@oclif/core';
import { Acp } from './acp/command.js';
import { Restore } from './administration/restore.js';
import { toOclifCommand } from './catalogue/command-class.js';
import { CLI_COMMANDS } from './catalogue/cli-commands.js';
import { Completion } from './completion/command.js';
import { EnvApply } from './environment/apply.js';
import { ConfigCheck } from './local/config-check.js';
import { Login } from './local/login.js';
import { Up } from './up/command.js';
import { PlanRun } from './plans/run.js';

/** Every command by id. oclif loads this through `oclif.commands` in package.json. */
export const COMMANDS: Record<string, Command.Class> = {
  ...Object.fromEntries([...CLI_COMMANDS].map(([id, command]) => [id, toOclifCommand(command)])),
  acp: Acp,
  completion: Completion,
  'config:check': ConfigCheck,
  'env:apply': EnvApply,
  login: Login,
  'plan:run': PlanRun,
  restore: Restore,
  up: Up,
};
