import { HalError } from '../../../protocol/errors.js';
import { planBranch } from '../../../protocol/requests/index.js';
import { plural } from '../../../protocol/text.js';
import { planTool } from '../../../protocol/tools.js';
import { harnessOf, serveTool, settingsFor, type ToolService } from '../../runs/index.js';
import type { OrchestrationServices } from '../group.js';
import { type Family, mayDelegate } from './family.js';

const USUAL_ROLE = 'builder';

export function servePlanTool({
  family,
  runs,
  plans,
  usageGate,
}: OrchestrationServices & { family: Family }): ToolService {
  /** A call that a pause or a handover has cut off still takes effect, and the model then makes it again. */
  function requireNoTwin(tasks: { id: string; prompt: string }[], callerId: string): void {
    const twin = family.plansOf(callerId).find(({ id, state }) => {
      const theirs = state === 'running' ? plans.table.tasksOf(id) : [];
      const prompts = new Set(theirs.map((task) => plans.table.assignmentOf(id, task.id).prompt));
      return tasks.every(({ prompt }) => prompts.has(prompt));
    });
    if (twin)
      throw new HalError(
        'bad_request',
        `Plan ${twin.id} is at those very tasks already.`,
        'End your turn: you will get its results.',
      );
  }

  return serveTool(planTool, {
    isFor: mayDelegate,

    prepare:
      ({ tasks }) =>
      (caller) => {
        const { project, nodeId } = caller;
        const model = usageGate.ownModelOf(caller);
        requireNoTwin(tasks, caller.id);
        const cast = tasks.map((task) => ({
          ...task,
          role: family.roleFor(caller, task.role ?? USUAL_ROLE),
        }));
        family.requireRoomFor(
          cast.map(({ role }) => role),
          caller,
        );

        const rows = cast.map(({ id, prompt, dependencies, role }) => ({
          ...settingsFor(role, runs.configOf(project)),
          // A task has the project's harness.
          ...(caller.harness === harnessOf(runs.configOf(project)) && { model: role.model ?? model }),
          id,
          project,
          nodeId,
          prompt,
          parents: [...new Set(dependencies)],
        }));
        const { id } = plans.admit(rows, `run ${caller.id}`, caller.id);
        return {
          text: `Plan ${id} has started, with ${plural(rows.length, 'task')} for the branch ${planBranch(id)}. End your turn: you will get its results.`,
        };
      },
  });
}
