import { shortCommit } from '../../../protocol/format.js';
import type { ApprovalInbox, Verdict } from '../../runs/index.js';
import type { MilestoneRow, MilestoneTable, Objection } from './table.js';

const QUESTIONS: Record<Objection, (milestone: string) => string> = {
  checks_weakened: (milestone) => `Pass on ${milestone}, which is unverified`,
  personal_content: (milestone) => `Push ${milestone}, with what a person had left uncommitted`,
};

/** Keeps a milestone from its remote and from its dependents until a person lets it through. Call it inside a transaction. */
export class Objections {
  constructor(
    private readonly table: MilestoneTable,
    private readonly inbox: ApprovalInbox,
  ) {}

  raise(milestone: MilestoneRow, objection: Objection, problem: string): void {
    const { nodeId, project, commitId, runId } = milestone;
    // It belongs to no run, whose end would withdraw it.
    const approval = this.inbox.table.add({
      kind: 'result',
      nodeId,
      project,
      runId: null,
      subject: QUESTIONS[objection](`the milestone ${shortCommit(commitId)} of ${project}`),
      detail: `${problem}\n\n\`halctl diff ${runId ?? project}\` shows it. Until you approve, it is not pushed, and no other project builds on it.`,
    });
    const remedy = `\`halctl approve ${approval.id}\` lets it through.`;
    this.table.saveObjection({ ...milestone, objection, approvalId: approval.id, problem, remedy });
    this.inbox.announce(approval);
  }

  /** A newer milestone has taken its place. */
  withdraw(milestone: MilestoneRow | undefined): void {
    const approval = this.inbox.table.find(milestone?.approvalId ?? '');
    if (approval) this.inbox.decide(approval, { state: 'withdrawn', by: null });
  }

  /** Gives the milestone that the approval was about, if a person has decided on one. */
  settle(approvalId: string, { state, by }: Verdict): MilestoneRow | undefined {
    const milestone = this.table.askedAboutIn(approvalId);
    if (!milestone || state === 'withdrawn') return undefined;
    const withPersonalContent = milestone.objection === 'personal_content' || milestone.withPersonalContent;
    const approved = { objection: null, problem: null, remedy: null, withPersonalContent };
    const denied = {
      remedy: `${by} has held it back. \`halctl start ${milestone.project}\` makes a new one.`,
    };
    const decided = { ...milestone, ...(state === 'approved' ? approved : denied) };
    this.table.saveObjection(decided);
    return decided;
  }
}
