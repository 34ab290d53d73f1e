import * as z from 'zod';
import { APPROVER_ROLE, cannotChangeFiles, type Role } from '../../../protocol/roles/role.js';
import { shorten } from '../../../protocol/text.js';
import { decideTool } from '../../../protocol/tools.js';
import { type Capability, column, on } from '../../core/index.js';
import {
  type ApprovalRow,
  approvalSettled,
  referApproval,
  runEnded,
  type RunServices,
  serveLocalTool,
  type StoredRun,
  type ToolService,
} from '../../runs/index.js';

const MIGRATIONS = [
  `CREATE TABLE referrals (
     approval_id TEXT PRIMARY KEY REFERENCES approvals (id), run_id TEXT NOT NULL UNIQUE, decision TEXT, reason TEXT);`,
];

const COLUMNS = {
  approvalId: column.text,
  runId: column.text,
  decision: z.custom<z.infer<typeof decideTool.args>['decision']>().nullable(),
  reason: column.textOrNull,
};

const isApprover = ({ kind }: StoredRun): boolean => kind === 'approval';

/** As JSON, so that nothing which the asker wrote can pass for Hal's own words. */
function goalFor({ subject, detail }: ApprovalRow, asker: StoredRun): string {
  const request = {
    request: subject,
    detail: shorten(detail, 8000),
    goalOfItsRun: shorten(asker.goal ?? '', 4000),
    role: asker.role,
  };
  return `Decide this request of run ${asker.id}, with one call of ${decideTool.name}.\n\n${JSON.stringify(request, null, 2)}`;
}

/** Hands permissions to runs in the approver role. Whatever goes wrong with one, a person gets the ask. */
export function createApprover(deps: RunServices): Capability & { tool: ToolService } {
  const { store, runs, nodes, inbox, asks, roles } = deps;
  const referrals = store.migrate('approver', MIGRATIONS).table('referrals', COLUMNS);

  /** Gives false if no approver run can start, so that a person is asked. */
  function takeOn(approval: ApprovalRow, asker: StoredRun): boolean {
    const node = nodes.get(asker.nodeId);
    if (!node || asker.kind === 'approval') return false;
    const role = approverRole();
    if (typeof role === 'string') {
      inbox.table.addDetail(approval.id, `The approver could not be asked. ${role}`);
      return false;
    }

    const id = runs.admission.nextId();
    referrals.insert({ approvalId: approval.id, runId: id });
    const [{ project }, goal, by] = [asker, goalFor(approval, asker), `approval ${approval.id}`];
    runs.admission.startRun({ kind: 'approval', parent: asker, role, id, project, goal, node, by });
    return true;
  }

  /** Gives the problem instead, if the operator's own file for it will not do. */
  function approverRole(): Role | string {
    const entry = roles.entries().find(({ name }) => name === APPROVER_ROLE);
    if (!entry?.role) return entry?.problem ?? 'There is no such role.';
    return cannotChangeFiles(entry.role)
      ? entry.role
      : `${entry.file} may write or delegate, which an approver may not.`;
  }

  function conclude({ id, state, detail, parentId }: StoredRun): void {
    const referral = referrals.find({ runId: id });
    if (!referral || runs.table.find(parentId ?? '')?.endedAt !== null) return;

    const { approvalId, reason } = referral;
    const decision = state === 'killed' ? null : referral.decision;
    if (decision === 'person')
      return asks.passToPerson(approvalId, `The approver leaves this to you: ${reason}`);
    if (decision === null)
      return asks.passToPerson(
        approvalId,
        `The approver, run ${id}, gave no decision. ${detail ?? ''}`.trim(),
      );

    const by = `${APPROVER_ROLE} ${id}`;
    inbox.decide(
      inbox.table.get(approvalId),
      decision === 'allow'
        ? { state: 'approved', by }
        : { state: 'denied', by, text: `The approver has denied this: ${reason}` },
    );
  }

  return {
    tool: serveLocalTool(decideTool, isApprover, ({ decision, reason }, { id }) => {
      referrals.update({ runId: id }, { decision, reason });
      return { text: 'Noted. End your turn now, so that Hal can act on it.' };
    }),
    hookHandlers: [
      on(referApproval, (approval, asker) => takeOn(approval, asker)),
      // Not before its end, so that its slot is free again when the asker goes on.
      on(runEnded, (run) => run.kind === 'approval' && conclude(run)),
      on(approvalSettled, ({ id, state }) => {
        const referral = referrals.find({ approvalId: id });
        if (referral) runs.lifecycle.kill(referral.runId, `Approval ${id} was ${state} without it.`);
      }),
    ],
  };
}
