import type { Capability } from '../capability.js';
import type { NodeTable } from '../fleet/index.js';
import { type AskNeeds, SessionAsks } from './asks.js';
import { approvalHandlers } from './commands.js';

export { ApprovalInbox, type Verdict } from './inbox.js';
export type { ApprovalRow } from './table.js';

export function createApprovals(needs: AskNeeds & { nodes: NodeTable }): Capability {
  new SessionAsks(needs);
  return { commands: approvalHandlers(needs.inbox, needs.runs.directory, needs.nodes) };
}
