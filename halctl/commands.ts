import type { Command } from '@oclif/core';
import { CATALOGUE } from '../protocol/commands/index.js';
import { Restore } from './administration/restore.js';
import { commandClass } from './catalogue/command-class.js';
import { Completion } from './completion/command.js';
import { EnvApply } from './environment/apply.js';
import { ConfigCheck } from './local/config-check.js';
import { Login } from './local/login.js';
import { Up } from './local/up.js';
import { PlanRun } from './plans/run.js';

const typed = CATALOGUE.filter((command) => command.usage !== undefined);

/** What oclif loads. In an id, a colon stands for the space between a topic and its command. */
export const COMMANDS: Record<string, Command.Class> = {
  ...Object.fromEntries(typed.map((command) => [command.name.replaceAll(' ', ':'), commandClass(command)])),
  completion: Completion,
  'config:check': ConfigCheck,
  'env:apply': EnvApply,
  login: Login,
  'plan:run': PlanRun,
  restore: Restore,
  up: Up,
};
