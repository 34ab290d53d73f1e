import { shellLine } from '../../../platform/shell.js';
import type { Dependency } from '../../../protocol/commands/index.js';
import {
  type Graph,
  parentsFirst,
  type ProjectFacts,
  type ProjectStatus,
  projectStatusesOf,
} from '../../../protocol/temporal/index.js';
import { type Actor, maySee } from '../../core/index.js';
import type { NodeTable } from '../../nodes/index.js';
import type { StoredRun, RunTable } from '../../runs/index.js';
import type { Milestones } from '../milestones/milestones.js';
import type { MilestoneRow } from '../milestones/table.js';

const FOREIGN = 'a project outside this team';

/** The config's graph, with how each of its projects stands. */
export class ProjectGraph {
  private readonly projects: Set<string>;

  constructor(
    private readonly graph: Graph,
    private readonly deps: { runs: RunTable; nodes: NodeTable; milestones: Milestones },
  ) {
    this.projects = new Set(parentsFirst(graph));
  }

  has(project: string): boolean {
    return this.projects.has(project);
  }

  facts(): ProjectFacts[] {
    const { runs, nodes, milestones } = this.deps;
    const onNodes = new Set(nodes.projectNames());
    return [...this.projects].map((project) => {
      const latest = milestones.table.latestOf(project);
      return {
        project,
        parents: this.parentsOf(project),
        hasNode: onNodes.has(project),
        isLive: runs.firstInOwnDirectory(project) !== undefined,
        isHeld: this.holderOf(project) !== undefined || latest?.objection === 'checks_weakened',
        milestone: latest
          ? {
              number: latest.runId === null ? 0 : latest.position,
              commit: latest.commitId,
              builtOn: latest.builtOn,
              awaitsPush: milestones.publisher.awaitsPush(latest),
              isStuck: latest.remedy !== null,
            }
          : null,
      };
    });
  }

  /** A parent that is another team's is not named. */
  records(actor: Actor): Dependency[] {
    const { runs, milestones } = this.deps;
    const isOwn = (project: string): boolean => maySee(actor, project);
    const own = projectStatusesOf(this.facts()).filter(({ project }) => isOwn(project));

    return own.map((status) => {
      const { project, depth, state, waitsFor } = status;
      const run = runs.firstInOwnDirectory(project) ?? this.holderOf(project);
      const latest = milestones.table.latestOf(project);
      const milestone = latest ? milestones.recordOf(latest) : null;
      const detail = detailOf(
        { ...status, waitsFor: [...new Set(waitsFor.map((parent) => (isOwn(parent) ? parent : FOREIGN)))] },
        run,
        (latest && this.absenceFor(latest)) ?? milestone?.problem ?? null,
      );
      return {
        project,
        dependsOn: this.parentsOf(project).filter(isOwn),
        depth,
        state,
        waitsFor: waitsFor.filter(isOwn),
        detail,
        runId: run?.id ?? null,
        milestone,
      };
    });
  }

  /** What a dependent's sessions are told of its parents. */
  backgroundOf(project: string): string | undefined {
    const latest = this.parentsOf(project).flatMap(
      (parent) => this.deps.milestones.table.latestOf(parent) ?? [],
    );
    if (latest.length === 0) return undefined;
    return [
      'This project depends on others. Build on these milestones of theirs:',
      ...latest.map((row) => this.describe(row)),
    ].join('\n\n');
  }

  private describe(row: MilestoneRow): string {
    const { project, node, commit, summary, remote, ref } = this.deps.milestones.recordOf(row);
    const directory = this.deps.nodes.directoryOf(row.nodeId, project);
    const where =
      remote !== null && ref !== null
        ? `Fetch it with: ${shellLine(['git', 'fetch', remote, ref])}`
        : `It is not published. It is in the repository ${directory ?? 'of that project'} on the node ${node}.`;
    return [
      `- ${project}, at commit ${commit}`,
      ...(summary ? [`  Summary: ${summary}`] : []),
      `  ${where}`,
    ].join('\n');
  }

  private absenceFor(milestone: MilestoneRow): string | undefined {
    const { nodes, milestones } = this.deps;
    const node = nodes.get(milestone.nodeId);
    const isDue = milestones.publisher.awaitsPush(milestone) && milestone.remedy === null;
    return isDue && node?.status === 'offline'
      ? `Its milestone is on node ${node.name}, which is offline. It is pushed when the node returns.`
      : undefined;
  }

  private parentsOf(project: string): string[] {
    return [...(this.graph.get(project) ?? [])];
  }

  private holderOf(project: string): StoredRun | undefined {
    const last = this.deps.runs.lastEndedIn(project);
    return last?.state === 'done' ? undefined : last;
  }
}

function detailOf(
  { project, state, waitsFor }: ProjectStatus,
  run: StoredRun | undefined,
  pushProblem: string | null,
): string | null {
  const details: Record<ProjectStatus['state'], string | null> = {
    current: pushProblem,
    running: `Run ${run?.id} is ${run?.state}. ${run?.detail ?? ''}`.trim(),
    publishing: pushProblem ?? 'Its milestone is still to be pushed.',
    ready: 'It is about to start.',
    waiting: `It waits for ${waitsFor.join(', ')}.`,
    held: !run
      ? pushProblem
      : `Run ${run.id} ${run.state === 'killed' ? 'was killed' : 'has failed'}. Its descendants wait until you \`start ${project}\`.`,
    idle: `It has no milestone yet. \`start ${project}\` begins it.`,
    no_node: 'No node has this project yet.',
  };
  return details[state];
}
