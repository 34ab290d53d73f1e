import * as z from 'zod';
import { APPROVER_ROLE, isInspectOnly, type Role } from '../../../protocol/roles/role.js';
import { shorten } from '../../../protocol/text.js';
import { decideTool } from '../../../protocol/tools.js';
import { type Capability, column, type HookHandler, on, type Store, type Table } from '../../core/index.js';
import type { NodeTable } from '../../nodes/index.js';
import {
  type ApprovalInbox,
  type ApprovalRow,
  approvalSettled,
  referApproval,
  type Roles,
  runEnded,
  type Runs,
  serveTool,
  type SessionAsks,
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

export interface ApproverDeps {
  store: Store;
  roles: Roles;
  runs: Runs;
  nodes: NodeTable;
  inbox: ApprovalInbox;
  asks: SessionAsks;
}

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
export class Approver implements Capability {
  readonly tool: ToolService;
  readonly hookHandlers: HookHandler[];
  private readonly referrals: Table<'referrals', typeof COLUMNS>;

  constructor(private readonly deps: ApproverDeps) {
    const { store, runs } = deps;
    store.migrate('approver', MIGRATIONS);
    this.referrals = store.table('referrals', COLUMNS);

    this.tool = serveTool(decideTool, {
      isFor: ({ kind }) => kind === 'approval',
      prepare:
        ({ decision, reason }) =>
        ({ id }) => {
          this.referrals.update({ runId: id }, { decision, reason });
          return { text: 'Noted. End your turn now, so that Hal can act on it.' };
        },
    });

    this.hookHandlers = [
      on(referApproval, (approval, asker) => this.takeOn(approval, asker)),
      // Not before its end, so that its slot is free again when the asker goes on.
      on(runEnded, (run) => run.kind === 'approval' && this.conclude(run)),
      on(approvalSettled, ({ id, state }) => {
        const referral = this.referrals.find({ approvalId: id });
        const end = { state: 'killed', detail: `Approval ${id} was ${state} without it.` } as const;
        if (referral) runs.lifecycle.change(referral.runId, { end, signal: 'ended' });
      }),
    ];
  }

  private takeOn(approval: ApprovalRow, asker: StoredRun): boolean {
    const { runs, nodes, inbox } = this.deps;
    const node = nodes.get(asker.nodeId);
    if (!node || asker.kind === 'approval') return false;
    const role = this.role();
    if (typeof role === 'string') {
      inbox.table.addDetail(approval.id, `The approver could not be asked. ${role}`);
      return false;
    }

    const id = runs.admission.nextId();
    this.referrals.insert({ approvalId: approval.id, runId: id });
    const [goal, by] = [goalFor(approval, asker), `approval ${approval.id}`];
    runs.admission.startRun({
      kind: 'approval',
      parent: asker,
      role,
      id,
      project: asker.project,
      goal,
      node,
      by,
    });
    return true;
  }

  /** Gives the problem instead, if the operator's own file for it will not do. */
  private role(): Role | string {
    const entry = this.deps.roles.entries().find(({ name }) => name === APPROVER_ROLE);
    if (!entry?.role) return entry?.problem ?? 'There is no such role.';
    return isInspectOnly(entry.role)
      ? entry.role
      : `${entry.file} may write or delegate, which an approver may not.`;
  }

  private conclude({ id, state, detail, parentId }: StoredRun): void {
    const { inbox, asks, runs } = this.deps;
    const referral = this.referrals.find({ runId: id });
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
}
