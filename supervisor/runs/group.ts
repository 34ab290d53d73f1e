import { combine, type Group } from '../core/index.js';
import type { NodeServices } from '../nodes/index.js';
import { SessionAsks } from './approvals/asks.js';
import { approvalHandlers } from './approvals/commands.js';
import { ApprovalInbox } from './approvals/inbox.js';
import { createAdoption } from './commands/adopt.js';
import { type Brakes, createBrakes } from './commands/brakes.js';
import { startHandler } from './commands/start.js';
import { steeringHandlers } from './commands/steering.js';
import { createErrorStreaks } from './error-streaks.js';
import { filterNodeEvents } from './event-filter.js';
import { followSessionsAndNodes } from './reactions.js';
import { roleHandlers } from './roles/commands.js';
import { Roles } from './roles/roles.js';
import { RunRoles } from './roles/run-roles.js';
import { Runs } from './runs.js';
import { createQueue } from './scheduling/queue.js';
import { createSlots } from './scheduling/slots.js';
import { linkRunsToWorkflows } from './workflows.js';

export interface RunServices extends NodeServices {
  runs: Runs;
  roles: Roles;
  runRoles: RunRoles;
  brakes: Brakes;
  inbox: ApprovalInbox;
  asks: SessionAsks;
}

export function runsGroup(lower: NodeServices): Group<RunServices> {
  const roles = new Roles(lower);
  const runs = new Runs(lower);
  const inbox = new ApprovalInbox(lower);
  const basics = { ...lower, roles, runs, inbox };
  const runRoles = new RunRoles(basics);
  const [brakes, asks] = [createBrakes(basics), new SessionAsks(basics)];

  return {
    services: { ...basics, runRoles, brakes, asks },
    capabilities: {
      eventFilter: filterNodeEvents(basics),
      runs: combine(runs.nodeHistory, linkRunsToWorkflows(basics), followSessionsAndNodes(basics), {
        commands: [startHandler(basics), ...steeringHandlers(basics)],
      }),
      slots: createSlots(basics),
      queue: createQueue(runs),
      brakes,
      approvals: combine(asks, { commands: approvalHandlers(inbox, runs, lower.nodes) }),
      roles: combine(runRoles, { commands: roleHandlers(roles, runs) }),
      adoption: createAdoption(basics),
      errorStreaks: createErrorStreaks(basics),
    },
  };
}
