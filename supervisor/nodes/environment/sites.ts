import { withTimeLimit } from '../../../platform/waiting.js';
import { type Choice, notInManifest, type Site } from '../../../protocol/environment/operations.js';
import type { ProjectSpec } from '../../../protocol/environment/spec.js';
import { HalError } from '../../../protocol/errors.js';
import type { Node } from '../../../protocol/records/index.js';
import { readAgentMd } from '../../../protocol/requests/index.js';
import { matchName } from '../../../protocol/text.js';
import { type Actor, maySee } from '../../core/index.js';
import { requireNode, requireProject } from '../fleet/names.js';
import type { NodeQuestions } from '../fleet/questions.js';
import type { ReportFilter } from './reports.js';
import type { CheckerDeps, EnvironmentChecker } from './checker.js';

/** Within what halctl waits for a change, and for a query. */
const CHECK_LIMIT_MS = 25_000;
const READ_LIMIT_MS = 8000;

export type SiteDeps = CheckerDeps & { questions: NodeQuestions };
export type NodeSite = Site & { nodeId: string };

/** Finds the sites that a command is about. A site is one project on one node. */
export class Sites {
  constructor(private readonly deps: SiteDeps & { checker: EnvironmentChecker }) {}

  filterOf({ node, project }: Choice, actor: Actor): ReportFilter {
    const { nodes } = this.deps;
    const known = nodes.projectNames().filter((name) => maySee(actor, name));
    return {
      nodeId: node === undefined ? undefined : requireNode(node, nodes.seenBy(actor)).id,
      project: project === undefined ? undefined : requireProject(project, known),
    };
  }

  chosen(choice: Choice, actor: Actor): NodeSite[] {
    this.deps.manifests.refresh();
    const { nodeId, project } = this.filterOf(choice, actor);
    const sites = this.deps.nodes
      .list()
      .filter(({ id }) => id === (nodeId ?? id))
      .flatMap((node) => node.projects.map((name) => this.siteOf(node, name)))
      .filter((site) => site.project === (project ?? site.project) && maySee(actor, site.project));
    if (sites.length > 0 || project === undefined) return sites;
    throw new HalError('unknown_project', `Node ${choice.node} has no project "${project}".`);
  }

  /** Only for these does Hal keep an AGENT.md. */
  inManifest(choice: Choice, actor: Actor): NodeSite[] {
    const sites = this.chosen(choice, actor).filter(
      ({ project }) => this.deps.manifests.specOf(project) !== null,
    );
    if (sites.length === 0 && choice.project !== undefined) throw notInManifest(choice.project);
    return sites;
  }

  /** A project can be in the manifest before any node has it. */
  specOf(typed: string, actor: Actor): { project: string; spec: ProjectSpec } {
    const { manifests } = this.deps;
    manifests.refresh();
    const visible = manifests.projectNames().filter((name) => maySee(actor, name));
    const project = matchName(typed, visible) ?? typed;
    const spec = manifests.specOf(project);
    if (spec === null || !maySee(actor, project)) throw notInManifest(typed);
    return { project, spec };
  }

  private siteOf({ id: nodeId, name, status }: Node, project: string): NodeSite {
    const hint = '`halctl env status` shows the result when it is in.';
    const timeoutError = (): HalError => new HalError('timeout', `Node ${name} is still checking.`, hint);
    return {
      nodeId,
      node: name,
      project,
      survey: async (fixes) => {
        if (status === 'offline') throw new HalError('node_offline', `Node ${name} is offline.`);
        return withTimeLimit(
          this.deps.checker.check({ nodeId, project }, fixes),
          CHECK_LIMIT_MS,
          timeoutError,
        );
      },
      readAgentMd: async () => {
        const spec = this.deps.manifests.specOf(project);
        if (spec === null) throw notInManifest(project);
        return this.deps.questions.ask(nodeId, readAgentMd, { project, spec }, READ_LIMIT_MS);
      },
    };
  }
}
