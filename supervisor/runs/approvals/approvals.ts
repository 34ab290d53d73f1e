import type { Capability } from '../../core/index.js';
import type { NodeTable } from '../../nodes/index.js';
import { type AskNeeds, SessionAsks } from './asks.js';
import { approvalHandlers } from './commands.js';

export function createApprovals(needs: AskNeeds & { nodes: NodeTable }): Capability & { asks: SessionAsks } {
  return { asks: new SessionAsks(needs), commands: approvalHandlers(needs.inbox, needs.runs, needs.nodes) };
}
