import type { Command } from '@oclif/core';
import { Acp } from './acp/command.js';
import { Restore } from './administration/restore.js';
import { commandClass } from './catalogue/command-class.js';
import { TYPED } from './catalogue/typed.js';
import { Completion } from './completion/command.js';
import { EnvApply } from './environment/apply.js';
import { ConfigCheck } from './local/config-check.js';
import { Login } from './local/login.js';
import { Up } from './up/command.js';
import { PlanRun } from './plans/run.js';

/** What oclif loads. */
export const COMMANDS: Record<string, Command.Class> = {
  ...Object.fromEntries([...TYPED].map(([id, command]) => [id, commandClass(command)])),
  acp: Acp,
  completion: Completion,
  'config:check': ConfigCheck,
  'env:apply': EnvApply,
  login: Login,
  'plan:run': PlanRun,
  restore: Restore,
  up: Up,
};
