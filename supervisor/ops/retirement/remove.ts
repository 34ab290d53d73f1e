import { nodeRemoveCommand } from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import { shortCommit } from '../../../protocol/format.js';
import type { Node } from '../../../protocol/records/index.js';
import { findUnpushed, planBranch, WORKTREE_BRANCHES } from '../../../protocol/requests/index.js';
import { type CommandHandler, prepareThenHandle } from '../../core/index.js';
import { requireNode } from '../../nodes/index.js';
import type { OrchestrationServices } from '../../orchestration/index.js';

const ANSWER_LIMIT_MS = 20_000;

/** Finished work that Hal has not pushed. `name` is its commit or its branch. */
interface Work {
  project: string;
  name: string;
  description: string;
}

export function removeHandler(deps: OrchestrationServices): CommandHandler {
  const { fleet, nodes, questions, runs, milestones, plans } = deps;

  function finishedOn(nodeId: string): Work[] {
    const ofMilestones = milestones.table
      .lastMadeOn(nodeId)
      .filter(({ ref }) => ref === null)
      .map(({ project, commitId: name, remedy }) => ({
        project,
        name,
        description: `the milestone ${shortCommit(name)} of ${project}, which ${remedy === null ? `\`publish ${project}\` pushes` : 'cannot be pushed'}`,
      }));
    const ofWorktrees = runs.table.doneInWorktreesOn(nodeId).map(({ id, project, branch, resultCommit }) => ({
      project,
      name: resultCommit ?? WORKTREE_BRANCHES + id,
      description: `the work of run ${id}, on the branch ${branch ?? WORKTREE_BRANCHES + id} of ${project}`,
    }));
    // A person may have added to the branch, or merged and deleted it.
    const ofPlans = plans.table.landingsOn(nodeId).flatMap(({ planId, project, commitId }) => {
      const description = `the work of plan ${planId} in ${project}, up to ${shortCommit(commitId)} on the branch ${planBranch(planId)}`;
      return [commitId, planBranch(planId)].map((name) => ({ project, name, description }));
    });
    return [...ofMilestones, ...ofWorktrees, ...ofPlans];
  }

  /** Only the node can tell whether a person has pushed the work. If it does not answer, all counts as unpushed. */
  async function unpushedOn({ id: nodeId }: Node): Promise<string[]> {
    const finished = finishedOn(nodeId);
    const answers = [...new Set(finished.map(({ project }) => project))].map(async (project) => {
      const own = finished.filter((work) => work.project === project);
      const question = { project, names: own.map(({ name }) => name) };
      const { names } = await questions
        .ask(nodeId, findUnpushed, question, ANSWER_LIMIT_MS)
        .catch(() => question);
      return own.filter(({ name }) => names.includes(name)).map(({ description }) => description);
    });
    return (await Promise.all(answers)).flat();
  }

  return prepareThenHandle(nodeRemoveCommand, async ({ node: typed, force }, actor) => {
    const node = requireNode(typed, nodes.list());
    const known = finishedOn(node.id).map(({ description }) => description);
    const unpushed = await unpushedOn(node);

    return () => {
      const live = runs.table.live().filter(({ nodeId, moveTo }) => nodeId === node.id || moveTo === node.id);
      const running = plans.table.runningOn(node.id);
      const onlyThere = [
        ...live.map(({ id, project }) => `the live run ${id} of ${project}`),
        ...running.map(({ id }) => `the running plan ${id}`),
        ...unpushed,
        ...finishedOn(node.id).flatMap(({ description }) => (known.includes(description) ? [] : description)),
      ];
      const leftBehind = [...new Set(onlyThere)];
      if (leftBehind.length > 0 && !force)
        throw new HalError('node_in_use', `Only node ${node.name} has ${leftBehind.join('; ')}.`);

      for (const plan of running) plans.cancel(plan, actor.name);
      for (const { id, nodeId } of live.toReversed()) {
        if (nodeId === node.id) runs.lifecycle.kill(id, `Its node was removed by ${actor.name}.`);
        else runs.lifecycle.change(id, { set: { moveTo: null }, signal: 'moved' });
      }
      fleet.remove(node.id, actor.name);
      return { node: node.name, leftBehind };
    };
  });
}
