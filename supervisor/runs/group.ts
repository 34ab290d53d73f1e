import { combine, type Group } from '../core/index.js';
import type { NodeServices } from '../nodes/index.js';
import { SessionAsks } from './approvals/asks.js';
import { approvalHandlers } from './approvals/commands.js';
import { ApprovalInbox } from './approvals/inbox.js';
import { createAdoption } from './commands/adopt.js';
import { type Brakes, createBrakes } from './commands/brakes.js';
import { filterNodeEvents } from './event-filter.js';
import { createErrorStreaks } from './health/error-streaks.js';
import { alertOnStuckWorkflows } from './health/stuck-workflows.js';
import { roleHandlers } from './roles/commands.js';
import { Roles } from './roles/roles.js';
import { RunRoles } from './roles/run-roles.js';
import { Runs } from './runs.js';
import { createQueue } from './scheduling/queue.js';
import { Slots } from './scheduling/slots.js';

export interface RunServices extends NodeServices {
  runs: Runs;
  roles: Roles;
  runRoles: RunRoles;
  brakes: Brakes;
  inbox: ApprovalInbox;
  asks: SessionAsks;
}

export function runsGroup(lower: NodeServices): Group<RunServices> {
  const { store, events, nodes, hooks } = lower;
  const roles = new Roles(lower);
  const runs = new Runs({ ...lower, roles });
  const inbox = new ApprovalInbox(store, events, nodes, hooks);
  const basics = { ...lower, roles, runs, inbox };
  const runRoles = new RunRoles(store, roles, runs.table);
  const [brakes, asks] = [createBrakes(basics), new SessionAsks(basics)];

  return {
    services: { ...basics, runRoles, brakes, asks },
    capabilities: {
      eventFilter: filterNodeEvents(basics),
      runs: runs.capability,
      slots: new Slots(basics),
      queue: createQueue(runs),
      brakes,
      approvals: combine(asks, { commands: approvalHandlers(inbox, runs, nodes) }),
      roles: combine(runRoles, { commands: roleHandlers(roles, runs) }),
      adoption: createAdoption(basics),
      errorStreaks: createErrorStreaks(basics),
      stuckWorkflows: alertOnStuckWorkflows(basics),
    },
  };
}
