import type * as z from 'zod';
import { APPROVER_ROLE, isInspectOnly, type Role } from '../../../protocol/roles/role.js';
import { shorten } from '../../../protocol/text.js';
import { decideTool } from '../../../protocol/tools.js';
import { type Capability, type HookHandler, on, type Store } from '../../core/index.js';
import type { NodeTable } from '../../nodes/index.js';
import {
  type ApprovalInbox,
  type ApprovalRow,
  approvalSettled,
  referApproval,
  type Roles,
  runEnded,
  type RunRow,
  type Runs,
  serveTool,
  type SessionAsks,
  settingsBelow,
  type ToolService,
} from '../../runs/index.js';

const MIGRATIONS = [
  `CREATE TABLE referrals (
     approval_id TEXT PRIMARY KEY REFERENCES approvals (id), run_id TEXT NOT NULL UNIQUE, decision TEXT, reason TEXT);`,
];

interface Referral {
  approval_id: string;
  run_id: string;
  decision: z.infer<typeof decideTool.args>['decision'] | null;
  reason: string | null;
}

export interface ApproverDeps {
  store: Store;
  roles: Roles;
  runs: Runs;
  nodes: NodeTable;
  inbox: ApprovalInbox;
  asks: SessionAsks;
}

/** As JSON, so that nothing which the asker wrote can pass for Hal's own words. */
function goalFor({ subject, detail }: ApprovalRow, asker: RunRow): string {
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

  constructor(private readonly deps: ApproverDeps) {
    const { store, runs } = deps;
    store.migrate('approver', MIGRATIONS);

    this.tool = serveTool(decideTool, {
      isFor: ({ duty }) => duty === 'approval',
      prepare:
        ({ decision, reason }) =>
        ({ id }) => {
          store
            .statement('UPDATE referrals SET decision = ?, reason = ? WHERE run_id = ?')
            .run(decision, reason, id);
          return { text: 'Noted. End your turn now, so that Hal can act on it.' };
        },
    });

    this.hookHandlers = [
      on(referApproval, (approval, asker) => this.takeOn(approval, asker)),
      // Not before its end, so that its slot is free again when the asker goes on.
      on(runEnded, (run) => run.duty === 'approval' && this.conclude(run)),
      on(approvalSettled, ({ id, state }) => {
        const referral = this.select('approval_id = ?', id);
        const end = { state: 'killed', detail: `Approval ${id} was ${state} without it.` } as const;
        if (referral)
          runs.lifecycle.change(referral.run_id, { end, news: 'there is nothing left to decide' });
      }),
    ];
  }

  private takeOn(approval: ApprovalRow, asker: RunRow): boolean {
    const { store, runs, nodes, inbox } = this.deps;
    const node = nodes.get(asker.node_id);
    if (!node || asker.duty === 'approval') return false;
    const role = this.role();
    if (typeof role === 'string') {
      inbox.table.addDetail(approval.id, `The approver could not be asked. ${role}`);
      return false;
    }

    const id = runs.admission.nextId();
    store.statement('INSERT INTO referrals (approval_id, run_id) VALUES (?, ?)').run(approval.id, id);
    runs.admission.admit({
      ...settingsBelow(asker, role, runs.configOf(asker.project), node),
      id,
      project: asker.project,
      goal: goalFor(approval, asker),
      parent_id: asker.id,
      duty: 'approval',
      is_guest: 1,
      node,
      stays_on_node: 1,
      by: `approval ${approval.id}`,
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

  private conclude({ id, state, detail, parent_id }: RunRow): void {
    const { inbox, asks, runs } = this.deps;
    const referral = this.select('run_id = ?', id);
    if (!referral || runs.table.find(parent_id ?? '')?.ended_at !== null) return;

    const { approval_id: approvalId, reason } = referral;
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

  private select(clause: string, value: string): Referral | undefined {
    return this.deps.store.statement<Referral>(`SELECT * FROM referrals WHERE ${clause}`).get(value);
  }
}
