import type { PlanActivities } from '../../../activities/index.js';
import { planBranch } from '../../../protocol/requests/index.js';
import { isFinished, readyTasks, withoutDone } from '../../../protocol/temporal/index.js';
import { shorten } from '../../../protocol/text.js';
import { factsOf, type PlanDeps, planIdOf, type Plans } from './plans.js';
import type { TaskRow } from './table.js';

/** Their summaries have to fit a prompt. */
const MOST_PARENTS_TOLD = 50;

export function planActivities(
  plans: Plans,
  { store, table, nodes, runs, registry }: PlanDeps,
): PlanActivities {
  function describeParent(parent: TaskRow, task: TaskRow, planId: string): string {
    const told = runs.table.find(parent.runId ?? '')?.result ?? parent.summary ?? 'it left no summary';
    const summary = `- ${parent.id}: ${shorten(told, 2000)}`;
    if (parent.project === task.project) return summary;
    const place = `${nodes.directoryOf(parent.nodeId, parent.project)} on the node ${nodes.get(parent.nodeId)?.name}`;
    return `${summary}\n  Its work is in the project ${parent.project}: the branch ${planBranch(planId)} of ${place}.`;
  }

  function backgroundOf(task: TaskRow, all: TaskRow[], planId: string): string {
    const parents = all.filter(({ id }) => task.parents.includes(id)).slice(-MOST_PARENTS_TOLD);
    return [
      `This is the task "${task.id}" of a plan. Do only this task, and stay on your branch. When you report done, Hal merges your work into ${planBranch(planId)}.`,
      ...(parents.length > 0
        ? ['It builds on these tasks, which are done. Their work in this project is in your files already.']
        : []),
      ...parents.map((parent) => describeParent(parent, task, planId)),
    ].join('\n');
  }

  function start(task: TaskRow, all: TaskRow[], planId: string): string {
    const { prompt, ...settings } = table.assignmentOf(planId, task.id);
    const node = nodes.get(task.nodeId);
    if (!node) throw new Error(`There is no node ${task.nodeId}.`);

    const { id } = runs.admission.startRun({
      kind: 'task',
      planId,
      parentId: table.get(planId).parentId,
      project: task.project,
      goal: prompt,
      node,
      by: `plan ${planId}`,
      overrides: settings,
      background: backgroundOf(task, all, planId),
    });
    table.setRun(planId, task.id, id);
    return id;
  }

  return {
    readPlan: async (handle) => ({
      ...registry.markRead(handle),
      tasks: withoutDone(table.tasksOf(planIdOf(handle.key)).map(factsOf)),
    }),

    startTasks: async (handle, taskIds) =>
      store.transaction(() => {
        const planId = planIdOf(handle.key);
        const all = registry.current(handle) ? table.tasksOf(planId) : [];
        const due = readyTasks(all.map(factsOf)).filter((id) => taskIds.includes(id));
        return all.filter(({ id }) => due.includes(id)).map((task) => start(task, all, planId));
      }),

    finishPlan: async (handle) =>
      store.transaction(() => {
        const plan = table.get(planIdOf(handle.key));
        const tasks = table.tasksOf(plan.id).map(factsOf);
        if (registry.current(handle) && isFinished(tasks))
          plans.end(plan, tasks.every(({ run }) => run === 'done') ? 'done' : 'failed');
      }),
  };
}
