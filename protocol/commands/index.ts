import { auditCommand } from './administration/audit.js';
import { backupCommand } from './administration/backup.js';
import { doctorCommand } from './administration/doctor.js';
import { reloadCommand } from './administration/reload.js';
import { adoptCommand } from './adopt.js';
import * as approvals from './approvals.js';
import { haltCommand, pauseCommand, releaseCommand } from './brakes.js';
import { channelsTestCommand } from './channels.js';
import { costCommand, costDaysCommand } from './cost.js';
import type { Command } from './definition.js';
import { depsCommand, publishCommand } from './dependencies.js';
import { emitCommand } from './emit.js';
import * as environment from './environment/sites.js';
import { nodeInviteCommand } from './fleet/invite.js';
import { nodeUpgradeCommand, nodeUpgradesCommand } from './fleet/upgrade.js';
import { checksCommand, diffCommand, transcriptCommand } from './inspection.js';
import { logsCommand } from './logs.js';
import * as manifest from './environment/manifest.js';
import { nodesCommand } from './fleet/nodes.js';
import { overviewCommand, projectsCommand } from './fleet/overview.js';
import * as plans from './plans.js';
import { nodeDrainCommand, nodeRemoveCommand } from './fleet/retirement.js';
import { memoryAddCommand, memoryForgetCommand, memorySearchCommand } from './results/memory.js';
import { reportCommand } from './results/report.js';
import { secretAllowCommand, secretListCommand, secretRevokeCommand } from './results/secrets.js';
import { roleAddCommand, roleRemoveCommand, roleUploadCommand } from './roles/packs.js';
import { roleListCommand, roleShowCommand } from './roles/roles.js';
import * as runs from './runs.js';
import { sessionsCommand, statusCommand } from './status.js';
import { summaryCommand } from './summary.js';
import * as tokens from './tokens.js';

export * from './administration/audit.js';
export * from './administration/backup.js';
export * from './administration/doctor.js';
export * from './administration/reload.js';
export * from './adopt.js';
export * from './approvals.js';
export * from './brakes.js';
export * from './channels.js';
export * from './cost.js';
export * from './definition.js';
export * from './dependencies.js';
export * from './emit.js';
export * from './environment/sites.js';
export * from './fleet/invite.js';
export * from './inspection.js';
export * from './logs.js';
export * from './environment/manifest.js';
export * from './fleet/nodes.js';
export * from './fleet/overview.js';
export * from './plans.js';
export * from './fleet/retirement.js';
export * from './fleet/upgrade.js';
export * from './results/memory.js';
export * from './results/report.js';
export * from './results/secrets.js';
export * from './roles/cards.js';
export * from './roles/packs.js';
export * from './roles/roles.js';
export * from './run-cards.js';
export * from './runs.js';
export * from './status.js';
export * from './summary.js';
export * from './tokens.js';

/** Every command. REST, OpenAPI, halctl, the chats and the reference derive from this list. */
export const CATALOGUE: Command[] = [
  statusCommand,
  overviewCommand,
  sessionsCommand,
  projectsCommand,
  nodesCommand,
  nodeInviteCommand,
  nodeDrainCommand,
  nodeRemoveCommand,
  nodeUpgradeCommand,
  nodeUpgradesCommand,
  runs.runsCommand,
  runs.runCommand,
  summaryCommand,
  costCommand,
  costDaysCommand,
  logsCommand,
  emitCommand,
  transcriptCommand,
  diffCommand,
  checksCommand,
  reportCommand,
  runs.startCommand,
  adoptCommand,
  runs.resumeCommand,
  runs.injectCommand,
  runs.restartCommand,
  pauseCommand,
  runs.killCommand,
  haltCommand,
  releaseCommand,
  approvals.approvalsCommand,
  approvals.approveCommand,
  approvals.approveProvisionCommand,
  approvals.denyCommand,
  approvals.answerCommand,
  depsCommand,
  publishCommand,
  plans.planRunCommand,
  plans.planListCommand,
  plans.planShowCommand,
  plans.planRetryCommand,
  plans.planCancelCommand,
  roleListCommand,
  roleShowCommand,
  roleAddCommand,
  roleUploadCommand,
  roleRemoveCommand,
  memorySearchCommand,
  memoryAddCommand,
  memoryForgetCommand,
  secretListCommand,
  secretAllowCommand,
  secretRevokeCommand,
  environment.envStatusCommand,
  environment.envDriftCommand,
  environment.envCheckCommand,
  environment.envProvisionCommand,
  manifest.manifestCommand,
  manifest.manifestHistoryCommand,
  manifest.manifestApplyCommand,
  environment.agentMdShowCommand,
  environment.agentMdDiffCommand,
  environment.agentMdSyncCommand,
  channelsTestCommand,
  tokens.tokenCreateCommand,
  tokens.tokenListCommand,
  tokens.tokenRevokeCommand,
  auditCommand,
  backupCommand,
  doctorCommand,
  reloadCommand,
  tokens.dashboardCommand,
  tokens.whoamiCommand,
];
