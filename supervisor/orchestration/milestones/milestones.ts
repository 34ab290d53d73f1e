import { withTimeLimit } from '../../../platform/waiting.js';
import { publishCommand } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { nodeChanged, projectMilestone, projectReported } from '../../../protocol/events/index.js';
import type { Milestone } from '../../../protocol/records/index.js';
import type { Source } from '../../../protocol/requests/index.js';
import { cannotChangeFiles } from '../../../protocol/roles/role.js';
import type { CheckServices } from '../../checks/index.js';
import { type Capability, prepareThenHandle, on, onEvent } from '../../core/index.js';
import { specChanged } from '../../nodes/index.js';
import { approvalSettled, runAdmitted, runEnded, type StoredRun } from '../../runs/index.js';
import { Objections } from './objections.js';
import { Publisher } from './publisher.js';
import { milestoneChanged, type MilestoneRow, MilestoneTable } from './table.js';

/** Within what halctl waits. */
const PUSH_LIMIT_MS = 25_000;

const INHERITED = 'It builds on a milestone that changed its own checks, and that nobody has approved.';

/** Each project's completions. Only a run in the project's own directory makes one. */
export class Milestones implements Capability {
  readonly commands = [
    prepareThenHandle(publishCommand, ({ project }, actor) =>
      this.publishNow(this.deps.runs.lookup.project(project, actor)),
    ),
  ];
  readonly projections = [
    onEvent(
      nodeChanged,
      ({ node }, { change }) => node && change === 'removed' && this.publisher.giveUpOn(node),
    ),
    onEvent(projectReported, ({ node, project }, { baseline, commit: commitId, branch, summary }) => {
      if (!baseline || !node || !project || commitId === null || this.table.latestOf(project)) return;
      const found = { project, nodeId: node.id, commitId, branch, summary: summary || null };
      this.table.add({ ...found, runId: null, toPush: false });
      this.deps.hooks.call(milestoneChanged, project);
    }),
  ];
  readonly hookHandlers = [
    on(approvalSettled, ({ id }, verdict) => {
      const milestone = this.objections.settle(id, verdict);
      if (milestone?.objection === null && milestone.toPush) this.publisher.order(milestone);
      if (milestone) this.deps.hooks.call(milestoneChanged, milestone.project);
    }),
    on(specChanged, (project) => this.publisher.clearAlertIfOff(project)),
    on(runAdmitted, ({ id }) => this.table.noteStart(id)),
    on(runEnded, (run) => this.makeFrom(run)),
  ];
  readonly activities: Capability['activities'] = {
    pushMilestone: (handle) => this.publisher.pushIfDue(handle),
  };
  readonly table: MilestoneTable;
  readonly publisher: Publisher;
  private readonly objections: Objections;

  constructor(private readonly deps: CheckServices) {
    this.table = new MilestoneTable(deps.store);
    this.objections = new Objections(this.table, deps.inbox);
    this.publisher = new Publisher({ ...deps, table: this.table, objections: this.objections });
  }

  start(): void {
    for (const project of this.deps.runs.table.projectNames()) this.publisher.clearAlertIfOff(project);
  }

  recordOf(milestone: MilestoneRow): Milestone {
    const { id, project, nodeId, runId, commitId: commit, summary, address: remote, ref, at } = milestone;
    const problem = milestone.problem && [milestone.problem, milestone.remedy].filter(Boolean).join(' ');
    const node = this.deps.nodes.nameOf(nodeId);
    return { id, project, node, runId, commit, summary, remote, ref, problem, at };
  }

  /** The milestone that a run's node has to catch up with first: one that was made elsewhere since it last worked. */
  aheadOf({ id, project, nodeId }: StoredRun): Source | null {
    const latest = this.table.latestOf(project);
    const workedLast = this.deps.runs.table.lastWorkedOn(project, id) === nodeId;
    return !latest?.runId || latest.nodeId === nodeId || workedLast ? null : this.sourceOf(latest);
  }

  sourceOf(milestone: MilestoneRow): Source {
    const { project, node, commit, ref } = this.recordOf(milestone);
    return { node, commit, ref, branch: milestone.branch, remote: this.publisher.remoteOf(project) };
  }

  private makeFrom(run: StoredRun): void {
    const { id: runId, project, nodeId, resultCommit: commitId, branch, summary, verified } = run;
    const isOwnWork = run.workspace === 'project' && !cannotChangeFiles(run.roleDefinition);
    if (run.state !== 'done' || !isOwnWork || commitId === null) return;

    const toPush = this.publisher.modeOf(project) !== 'off';
    const earlier = this.table.latestOf(project);
    // It is built on the earlier one, and has passed only the checks as that one left them.
    const inherited = earlier?.objection === 'checks_weakened' ? INHERITED : null;
    const doubt = run.reason === 'checks_weakened' ? run.detail : inherited;
    this.objections.withdraw(earlier);
    const milestoneId = this.table.add({ project, nodeId, runId, commitId, branch, summary, toPush });
    this.deps.runs.lifecycle.record(run, projectMilestone, {
      milestoneId,
      commit: commitId,
      summary,
      verified,
    });
    const made = this.table.find(milestoneId);
    const isPassedOn = toPush || this.deps.runs.isInGraph(project) || this.isAwaitedByGate(project);
    if (made && doubt !== null && isPassedOn) this.objections.raise(made, 'checks_weakened', doubt);
    else if (made && toPush) this.publisher.order(made);
    this.deps.hooks.call(milestoneChanged, project);
  }

  private isAwaitedByGate(project: string): boolean {
    return Object.values(this.deps.settings.config.projects).some(({ gates = [] }) =>
      gates.some(({ milestone }) => milestone === project),
    );
  }

  private async publishNow(project: string): Promise<() => Milestone> {
    const latest = this.table.latestOf(project);
    if (!latest)
      throw new HalError(
        'unknown_target',
        `${project} has no milestone yet.`,
        'A run that ends done makes one.',
      );
    if (this.deps.nodes.isRemoved(latest.nodeId))
      throw new HalError(
        'unknown_node',
        `The node that made the milestone of ${project} was removed.`,
        latest.remedy ?? 'A run that ends done makes a new one.',
      );

    if (latest.objection !== null)
      throw new HalError('confirmation_needed', `${project}: ${latest.problem}`, latest.remedy ?? undefined);

    const late = (): HalError =>
      new HalError('timeout', 'The push is still under way.', '`halctl status` shows if it fails.');
    await withTimeLimit(this.publisher.push(latest), PUSH_LIMIT_MS, late);
    return () => this.recordOf(this.table.find(latest.id) ?? latest);
  }
}
