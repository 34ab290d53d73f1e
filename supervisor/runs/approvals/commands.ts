import {
  accessToDecide,
  answerCommand,
  approvalsCommand,
  approveCommand,
  denyCommand,
  hasAccess,
} from '../../../protocol/commands/index.js';
import { codeOf, HalError } from '../../../protocol/errors.js';
import type { Approval } from '../../../protocol/records/index.js';
import { type Actor, type CommandHandler, handle, mapPage, rowsAfter, toPage } from '../../core/index.js';
import { type NodeTable, requireNode } from '../../nodes/index.js';
import type { Runs } from '../runs.js';
import type { ApprovalInbox } from './inbox.js';
import type { ApprovalRow } from './table.js';

const INSTALL_HINT =
  '`halctl env status` shows what the node lacks now, and `halctl env provision` asks again.';

/** The commands that list and decide approvals of every kind. */
export function approvalHandlers(
  inbox: ApprovalInbox,
  { lookup, table }: Pick<Runs, 'lookup' | 'table'>,
  nodes: NodeTable,
): CommandHandler[] {
  const recordOf = (approval: ApprovalRow): Approval => inbox.recordOf(approval);

  function pending(id: string, actor: Actor, command?: 'approve' | 'answer'): ApprovalRow {
    const approval = inbox.table.seenBy(actor, id);
    if (!approval) throw unknown(id);
    if (!hasAccess(actor, accessToDecide(approval)))
      throw new HalError(
        'forbidden',
        `Only an admin can decide a ${approval.kind}, and you have ${actor.access} access.`,
      );
    if (command === undefined && inbox.canRevoke(approval)) return approval;
    if (approval.state === 'withdrawn') {
      throw new HalError(
        'approval_closed',
        `Approval ${id} was withdrawn: ${whyWithdrawn(approval)}.`,
        '`halctl approvals` lists the pending ones.',
      );
    }
    if (approval.state !== 'pending') {
      throw new HalError(
        'approval_closed',
        `Approval ${id} was already ${approval.state} by ${approval.decidedBy}.`,
        approval.kind === 'provision' ? INSTALL_HINT : undefined,
      );
    }
    if (command && (command === 'answer') !== (approval.kind === 'question')) {
      const fitting = approval.kind === 'question' ? `answer ${id} <text>` : `approve ${id}`;
      throw new HalError(
        'bad_request',
        `Approval ${id} is a ${approval.kind}.`,
        `Use \`halctl ${fitting}\`.`,
      );
    }
    return approval;
  }

  /** An approval's id, or a target for all permissions of that run and of those below it. */
  function approvalsNamed(name: string, actor: Actor): ApprovalRow[] {
    if (inbox.table.seenBy(actor, name)) return [pending(name, actor, 'approve')];
    try {
      return table
        .familyOf(lookup.liveRun(name, actor).id)
        .flatMap((runId) => inbox.table.pendingOf(runId))
        .filter(({ kind }) => kind === 'permission');
    } catch (error) {
      throw codeOf(error) === 'unknown_target' ? unknown(name) : error;
    }
  }

  return [
    handle(approvalsCommand, ({ id, node, state, after, limit }, actor) => {
      if (id !== undefined) {
        const approval = inbox.table.seenBy(actor, id);
        if (!approval) throw unknown(id);
        return { items: [recordOf(approval)], next: null };
      }
      const nodeId = node === undefined ? null : requireNode(node, nodes.seenBy(actor)).id;
      const rows = inbox.table.list({ state, nodeId, after: rowsAfter(after), limit: limit + 1 }, actor);
      return mapPage(toPage(rows, limit, 'position'), recordOf);
    }),

    handle(approveCommand, ({ id, more = [], always }, actor) => {
      const named = new Map(
        [id, ...more].flatMap((name) => approvalsNamed(name, actor)).map((row) => [row.id, row]),
      );
      const decided = [...named.values()].map((row) =>
        recordOf(inbox.decide(row, { state: 'approved', by: actor.name, forRestOfRun: always })),
      );
      if (!decided[0]) throw new HalError('unknown_approval', `${id} has no pending permission.`);
      return { ...decided[0], decided };
    }),

    handle(denyCommand, ({ id, reason }, actor) =>
      recordOf(inbox.decide(pending(id, actor), { state: 'denied', by: actor.name, text: reason })),
    ),

    handle(answerCommand, ({ id, text }, actor) =>
      recordOf(inbox.decide(pending(id, actor, 'answer'), { state: 'answered', by: actor.name, text })),
    ),
  ];
}

function whyWithdrawn({ kind, runId }: ApprovalRow): string {
  if (kind === 'review') return 'its run has gone on, or has ended';
  if (kind === 'result')
    return runId === null ? 'its project has a newer milestone' : 'its run has gone on, or has ended';
  return runId === null
    ? 'its command has changed, or is no longer needed'
    : 'it was answered in the harness, or its turn ended';
}

function unknown(id: string): HalError {
  return new HalError('unknown_approval', `There is no approval "${id}".`);
}
