import {
  answerCommand,
  approvalsCommand,
  approveCommand,
  denyCommand,
} from '../../protocol/commands/index.js';
import { codeOf, HalError } from '../../protocol/errors.js';
import type { Approval } from '../../protocol/records.js';
import { type Actor, maySee } from '../access/index.js';
import type { Capability } from '../capability.js';
import { handle } from '../commands/index.js';
import { rowsAfter, toPage } from '../store/index.js';
import { ApprovalInbox, type InboxNeeds } from './inbox.js';
import type { ApprovalRow } from './table.js';

/** Permissions and questions, and the commands that decide them. */
export function createApprovals(needs: InboxNeeds): Capability {
  const { directory } = needs.runs;
  const inbox = new ApprovalInbox(needs);

  function recordOf({
    id,
    kind,
    state,
    project,
    run_id,
    subject,
    detail,
    decided_by,
    created_at,
  }: ApprovalRow): Approval {
    const { node } = directory.recordOf(run_id);
    return {
      id,
      kind,
      state,
      node,
      project,
      runId: run_id,
      subject,
      detail,
      decidedBy: decided_by,
      createdAt: created_at,
    };
  }

  function pending(id: string, actor: Actor, kind?: Approval['kind']): ApprovalRow {
    const approval = inbox.table.find(id);
    if (!approval || !maySee(actor, approval.project)) throw unknown(id);
    if (approval.state === 'withdrawn') {
      throw new HalError(
        'approval_closed',
        `Approval ${id} was withdrawn: it was answered in the harness, or its turn ended.`,
      );
    }
    if (approval.state !== 'pending') {
      throw new HalError(
        'approval_closed',
        `Approval ${id} was already ${approval.state} by ${approval.decided_by}.`,
      );
    }
    if (kind && approval.kind !== kind) {
      const command = approval.kind === 'question' ? `answer ${id} <text>` : `approve ${id}`;
      throw new HalError(
        'bad_request',
        `Approval ${id} is a ${approval.kind}.`,
        `Use \`halctl ${command}\`.`,
      );
    }
    return approval;
  }

  /** An approval's id, or a target for all of that run's permissions. */
  function permissionsNamed(name: string, actor: Actor): ApprovalRow[] {
    if (inbox.table.find(name)) return [pending(name, actor, 'permission')];
    try {
      return inbox.table
        .pendingOf(directory.liveRun(name, actor).id)
        .filter(({ kind }) => kind === 'permission');
    } catch (error) {
      throw codeOf(error) === 'unknown_target' ? unknown(name) : error;
    }
  }

  return {
    commands: [
      handle(approvalsCommand, ({ state, after, limit }, actor) => {
        const rows = inbox.table.list({ state, after: rowsAfter(after), limit: limit + 1 }, actor);
        return toPage(rows, limit, { cursorOf: ({ position }) => position, itemOf: recordOf });
      }),

      handle(approveCommand, ({ id, more = [], always }, actor) => {
        const named = new Map(
          [id, ...more].flatMap((name) => permissionsNamed(name, actor)).map((row) => [row.id, row]),
        );
        const decided = [...named.values()].map((row) =>
          recordOf(inbox.decide(row, { state: 'approved', by: actor.name, forRestOfRun: always })),
        );
        if (!decided[0]) throw new HalError('unknown_approval', `${id} has no pending permission.`);
        return { ...decided[0], decided };
      }),

      handle(denyCommand, ({ id, reason = 'A person has denied this.' }, actor) =>
        recordOf(inbox.decide(pending(id, actor), { state: 'denied', by: actor.name, text: reason })),
      ),

      handle(answerCommand, ({ id, text }, actor) =>
        recordOf(inbox.decide(pending(id, actor, 'question'), { state: 'answered', by: actor.name, text })),
      ),
    ],
  };
}

function unknown(id: string): HalError {
  return new HalError('unknown_approval', `There is no approval "${id}".`);
}
