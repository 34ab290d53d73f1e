import type { Capability } from '../capability.js';
import type { NodeTable } from '../fleet/index.js';
import { type AskNeeds, SessionAsks } from './asks.js';
import { approvalHandlers } from './commands.js';

export type { SessionAsks } from './asks.js';
export { ApprovalInbox, type Verdict } from './inbox.js';
export type { ApprovalRow } from './table.js';

export function createApprovals(needs: AskNeeds & { nodes: NodeTable }): Capability & { asks: SessionAsks } {
  return { asks: new SessionAsks(needs), commands: approvalHandlers(needs.inbox, needs.runs, needs.nodes) };
}
