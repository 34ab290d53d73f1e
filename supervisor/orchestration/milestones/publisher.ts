import * as z from 'zod';
import type { ProjectConfig } from '../../../protocol/config/supervisor.js';
import { HalError } from '../../../protocol/errors.js';
import { projectPublished } from '../../../protocol/events/index.js';
import {
  DEFAULT_REMOTE,
  type PushDestination,
  milestoneRef,
  publishMilestone,
} from '../../../protocol/requests/index.js';
import type { KnownSecrets } from '../../checks/index.js';
import type { Alerts, EventLog, Hooks, Outbox, Post, Store } from '../../core/index.js';
import type { Hub, Manifests, NodeTable } from '../../nodes/index.js';
import type { Objections } from './objections.js';
import { milestoneChanged, type MilestoneRow, type MilestoneTable } from './table.js';

/** A remote that is down for a while must not cost the night. */
const RETRY_MS = 5 * 60_000;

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

export interface PublisherDeps {
  store: Store;
  hooks: Hooks;
  table: MilestoneTable;
  objections: Objections;
  events: EventLog;
  outbox: Outbox;
  hub: Hub;
  nodes: NodeTable;
  alerts: Alerts;
  manifests: Manifests;
  secrets: KnownSecrets;
  configOf: (project: string) => ProjectConfig;
}

/** Pushes milestones to their projects' remotes, so that they outlive their machines. */
export class Publisher {
  private readonly post: Post<{ id: string }>;

  constructor(private readonly deps: PublisherDeps) {
    this.post = deps.outbox.kind('milestone.publish', z.object({ id: z.string() }), ({ id }) =>
      this.pushIfDue(id),
    );
  }

  remoteOf(project: string): string {
    return this.deps.manifests.specOf(project)?.remote ?? DEFAULT_REMOTE;
  }

  destinationOf(project: string): PushDestination {
    return { remote: this.remoteOf(project), allowed: this.deps.secrets.allowedIn(project) };
  }

  modeOf(project: string): NonNullable<ProjectConfig['publish']> {
    const { configOf, manifests } = this.deps;
    return configOf(project).publish ?? (manifests.specOf(project)?.remote ? 'refs' : 'off');
  }

  /** Setting `publish` to off frees the dependents of a milestone that cannot be pushed. */
  awaitsPush({ to_push, project }: MilestoneRow): boolean {
    return to_push === 1 && this.modeOf(project) !== 'off';
  }

  order({ id, node_id, project }: Pick<MilestoneRow, 'id' | 'node_id' | 'project'>, notBefore?: Date): void {
    this.post({ id }, { destination: `node/${node_id}/publish/${project}`, notBefore });
  }

  /** Records how it went. It throws only if the node cannot be asked. */
  async push(milestone: MilestoneRow): Promise<void> {
    const { id, project, node_id, commit_id: commit } = milestone;
    const ref = milestoneRef(id);
    const branch = this.modeOf(project) === 'branch' ? milestone.branch : null;
    try {
      const withPersonalContent = milestone.with_personal_content === 1;
      const args = { project, commit, ref, branch, withPersonalContent, ...this.destinationOf(project) };
      const { address, branchRefusal } = await this.deps.hub.request(
        node_id,
        publishMilestone,
        `publish/${id}`,
        args,
      );
      const hint = `Hal never forces a push. The milestone is at ${ref}; bring the branch together by hand.`;
      this.record(
        { ...milestone, to_push: 0, ref, address },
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
    const { id, project, node_id, commit_id: commit, ref, address } = milestone;
    store.transaction(() => {
      table.savePush({
        ...milestone,
        problem: problem?.message ?? null,
        remedy: problem?.isFinal ? problem.hint : null,
      });
      if (ref && address) {
        events.record(
          projectPublished,
          { node: nodes.get(node_id), project, key: ref },
          { commit, ref, remote: address },
        );
      }
      if (table.latestOf(project)?.id !== id) return;
      if (problem)
        alerts.raise(
          `publish/${project}`,
          { ...problem, message: `${project}: ${problem.message}` },
          { project },
        );
      else alerts.clear(`publish/${project}`);
      this.deps.hooks.call(milestoneChanged, project);
    });
  }

  private async pushIfDue(id: string): Promise<void> {
    const { table, nodes } = this.deps;
    const milestone = table.find(id);
    if (!milestone || !this.awaitsPush(milestone)) return;
    if (milestone.remedy !== null || nodes.isRemoved(milestone.node_id)) return;

    await this.push(milestone);
    const after = table.find(id);
    const isLatest = table.latestOf(milestone.project)?.id === id;
    if (isLatest && after?.to_push && after.remedy === null)
      this.order(milestone, new Date(Date.now() + RETRY_MS));
  }
}
