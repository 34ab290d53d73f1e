import {
  backupCommand,
  type Command,
  costCommand,
  emitCommand,
  logsCommand,
  nodeUpgradeCommand,
  planRetryCommand,
  planShowCommand,
  resumeCommand,
  roleAddCommand,
  startCommand,
} from '../../protocol/commands/index.js';
import { backupExtension } from '../administration/backup.js';
import { roleAddExtension } from '../administration/role-add.js';
import { upgradeExtension } from '../administration/upgrade.js';
import { ENVIRONMENT_EXTENSIONS } from '../environment/extensions.js';
import { emitExtension } from '../local/emit.js';
import { waitExtension } from '../plans/wait.js';
import { costExtension } from './cost.js';
import type { CommandExtension } from './extension.js';
import { waitForGates } from './gates.js';
import { logsExtension } from './logs.js';
import { startExtension } from './start.js';

const EXTENSIONS = new Map<Command, CommandExtension>([
  [logsCommand, logsExtension],
  [backupCommand, backupExtension],
  [nodeUpgradeCommand, upgradeExtension],
  [roleAddCommand, roleAddExtension],
  [costCommand, costExtension],
  [emitCommand, emitExtension],
  [resumeCommand, { refreshResult: waitForGates }],
  [startCommand, startExtension],
  waitExtension(planShowCommand),
  waitExtension(planRetryCommand),
  ...ENVIRONMENT_EXTENSIONS,
]);

export function extensionOf(command: Command): CommandExtension {
  return EXTENSIONS.get(command) ?? {};
}
