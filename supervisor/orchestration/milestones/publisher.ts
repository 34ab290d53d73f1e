import type { ProjectConfig } from '../../../protocol/config/supervisor.js';
import { HalError } from '../../../protocol/errors.js';
import { projectPublished } from '../../../protocol/events/index.js';
import { shortCommit } from '../../../protocol/format.js';
import {
  DEFAULT_REMOTE,
  milestoneRef,
  publishMilestone,
  type PushDestination,
} from '../../../protocol/requests/index.js';
import type { WorkflowHandle } from '../../../protocol/temporal/index.js';
import type { CheckServices } from '../../checks/index.js';
import type { Objections } from './objections.js';
import { milestoneChanged, type MilestoneRow, type MilestoneTable } from './table.js';

const WORKFLOW = 'publish';

interface Problem {
  message: string;
  hint: string;
  /** Trying again cannot help. */
  isFinal?: boolean;
}

function problemOf({ code, message, hint }: HalError, project: string): Problem {
  if (code !== 'looks_secret')
    return { message, hint: `${hint} \`halctl publish ${project}\` tries at once.` };
  return {
    message,
    hint: `${hint} \`halctl publish ${project}\` tries this milestone again. It never changes, so changed files need a new one: \`halctl start ${project}\`.`,
    isFinal: true,
  };
}

type PublisherDeps = CheckServices & { table: MilestoneTable; objections: Objections };

/** Pushes milestones to their projects' remotes, so that they outlive their machines. */
export class Publisher {
  constructor(private readonly deps: PublisherDeps) {
    deps.registry.declare({
      type: WORKFLOW,
      isTransient: true,
      describe({ key }) {
        const { project = '', commitId = null, nodeId = '' } = deps.table.find(milestoneIdOf(key)) ?? {};
        const [commit, node] = [shortCommit(commitId), deps.nodes.get(nodeId)?.name];
        return {
          input: { project, commit, node },
          summary: `Publish ${project} at ${commit}`,
          attributes: { project, node },
        };
      },
    });
  }

  remoteOf(project: string): string {
    return this.deps.manifests.specOf(project)?.remote ?? DEFAULT_REMOTE;
  }

  destinationOf(project: string): PushDestination {
    return { remote: this.remoteOf(project), allowed: this.deps.secrets.allowedIn(project) };
  }

  modeOf(project: string): NonNullable<ProjectConfig['publish']> {
    const { runs, manifests } = this.deps;
    return runs.configOf(project).publish ?? (manifests.specOf(project)?.remote ? 'refs' : 'off');
  }

  /** Setting `publish` to off frees the dependents of a milestone that cannot be pushed. */
  awaitsPush({ toPush, project }: MilestoneRow): boolean {
    return toPush && this.modeOf(project) !== 'off';
  }

  /** Each approval of a milestone gets it a workflow of its own. */
  order({ id, approvalId, nodeId, project }: MilestoneRow): void {
    const key = approvalId === null ? id : `${id}-${approvalId}`;
    this.deps.registry.launch(WORKFLOW, { key, label: project, nodeId });
  }

  /** Records how it went. It throws only if the node cannot be asked. */
  async push(milestone: MilestoneRow): Promise<void> {
    const { id, project, nodeId, commitId: commit, withPersonalContent } = milestone;
    const [{ hub }, ref] = [this.deps, milestoneRef(id)];
    const branch = this.modeOf(project) === 'branch' ? milestone.branch : null;
    try {
      const args = { project, commit, ref, branch, withPersonalContent, ...this.destinationOf(project) };
      const { address, branchRefusal } = await hub.request(nodeId, publishMilestone, `publish/${id}`, args);
      const hint = `Hal never forces a push. The milestone is at ${ref}; bring the branch together by hand.`;
      this.record(
        { ...milestone, toPush: false, ref, address },
        branchRefusal === null ? undefined : { message: branchRefusal, hint },
      );
    } catch (thrown) {
      const error = HalError.from(thrown);
      if (error.isTemporary) throw error;
      if (error.code === 'personal_content') this.askPerson(id, error.message);
      else this.record(milestone, problemOf(error, project));
    }
  }

  private askPerson(id: string, problem: string): void {
    const { store, table, objections } = this.deps;
    store.transaction(() => {
      const milestone = table.find(id);
      if (!milestone || milestone.objection !== null || table.latestOf(milestone.project)?.id !== id) return;
      objections.raise(milestone, 'personal_content', problem);
      this.deps.hooks.call(milestoneChanged, milestone.project);
    });
  }

  /** The node is being removed. */
  giveUpOn({ id: nodeId, name }: { id: string; name: string }): void {
    for (const milestone of this.deps.table.lastMadeOn(nodeId).filter((row) => this.awaitsPush(row))) {
      this.record(milestone, {
        message: `Its milestone was not pushed before node ${name} was removed.`,
        hint: `\`halctl start ${milestone.project} --force\` makes a new one from the files of another node. Setting \`publish\` to off frees the dependents too.`,
        isFinal: true,
      });
    }
  }

  /** With `publish` off, no later push would clear it. */
  clearAlertIfOff(project: string): void {
    if (this.modeOf(project) === 'off') this.deps.alerts.clear(`publish/${project}`);
  }

  private record(milestone: MilestoneRow, problem: Problem | undefined): void {
    const { store, table, events, nodes, alerts } = this.deps;
    const { id, project, nodeId, commitId: commit, ref, address: remote } = milestone;
    store.transaction(() => {
      table.savePush({
        ...milestone,
        problem: problem?.message ?? null,
        remedy: problem?.isFinal ? problem.hint : null,
      });
      const [node, cause] = [nodes.get(nodeId), `publish/${project}`];
      if (ref && remote)
        events.record(projectPublished, { node, project, key: ref }, { commit, ref, remote });
      if (table.latestOf(project)?.id !== id) return;
      if (problem)
        alerts.raise(cause, { ...problem, message: `${project}: ${problem.message}` }, { project });
      else alerts.clear(cause);
      this.deps.hooks.call(milestoneChanged, project);
    });
  }

  async pushIfDue(handle: WorkflowHandle): Promise<{ problem: string | null; triesAgain: boolean }> {
    const { table, nodes, registry } = this.deps;
    const id = milestoneIdOf(handle.key);
    const isDue = (row: MilestoneRow): boolean =>
      this.awaitsPush(row) && row.remedy === null && !nodes.isRemoved(row.nodeId);

    if (!registry.current(handle)) return { problem: null, triesAgain: false };
    const before = table.find(id);
    if (before && isDue(before)) await this.push(before);

    const after = table.find(id);
    const triesAgain = after !== undefined && isDue(after) && table.latestOf(after.project)?.id === id;
    if (!triesAgain) registry.close(handle.key);
    return { problem: after?.problem ?? null, triesAgain };
  }
}

function milestoneIdOf(key: string): string {
  return key.replace(/-.*/, '');
}
