import { shortCommit } from '../../../protocol/format.js';
import { type Capability, type HookHandler, on } from '../../core/index.js';
import { type ApprovalInbox, approvalSettled } from '../../runs/index.js';
import type { MilestoneRow, MilestoneTable, Objection } from './table.js';

const QUESTIONS: Record<Objection, (milestone: string) => string> = {
  checks_weakened: (milestone) => `Pass on ${milestone}, which is unverified`,
  personal_content: (milestone) => `Push ${milestone}, with what a person had left uncommitted`,
};

/** Keeps a milestone from its remote and from its dependents until a person lets it through. Call it inside a transaction. */
export class Objections implements Capability {
  readonly hookHandlers: HookHandler[];

  constructor(
    private readonly table: MilestoneTable,
    private readonly inbox: ApprovalInbox,
    onDecided: (milestone: MilestoneRow) => void,
  ) {
    this.hookHandlers = [
      on(approvalSettled, ({ id }, { state, by }) => {
        const milestone = table.askedAboutIn(id);
        if (!milestone || state === 'withdrawn') return;
        const isPersonal =
          milestone.objection === 'personal_content' || milestone.with_personal_content === 1;
        const decided =
          state === 'approved'
            ? {
                ...milestone,
                objection: null,
                problem: null,
                remedy: null,
                with_personal_content: Number(isPersonal),
              }
            : {
                ...milestone,
                remedy: `${by} has held it back. \`halctl start ${milestone.project}\` makes a new one.`,
              };
        table.saveObjection(decided);
        onDecided(decided);
      }),
    ];
  }

  raise(milestone: MilestoneRow, objection: Objection, problem: string): void {
    const { node_id, project, commit_id, run_id } = milestone;
    // It belongs to no run, whose end would withdraw it.
    const approval = this.inbox.table.add({
      kind: 'result',
      node_id,
      project,
      run_id: null,
      subject: QUESTIONS[objection](`the milestone ${shortCommit(commit_id)} of ${project}`),
      detail: `${problem}\n\n\`halctl diff ${run_id ?? project}\` shows it. Until you approve, it is not pushed, and no other project builds on it.`,
    });
    const remedy = `\`halctl approve ${approval.id}\` lets it through.`;
    this.table.saveObjection({ ...milestone, objection, approval_id: approval.id, problem, remedy });
    this.inbox.announce(approval);
  }

  /** A newer milestone has taken its place. */
  withdraw(milestone: MilestoneRow | undefined): void {
    const approval = this.inbox.table.find(milestone?.approval_id ?? '');
    if (approval) this.inbox.decide(approval, { state: 'withdrawn', by: null });
  }
}
