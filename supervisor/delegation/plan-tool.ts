import { planBranch } from '../../protocol/requests.js';
import { hasDelegates } from '../../protocol/roles/role.js';
import { plural } from '../../protocol/text.js';
import { planTool } from '../../protocol/tools.js';
import type { Plans } from '../plans/index.js';
import { roleAmong } from '../roles/index.js';
import { roleOf, type Runs, settingsFor } from '../runs/index.js';
import type { SessionTools } from '../tools/index.js';
import type { Family } from './family.js';

const USUAL_ROLE = 'builder';

export function servePlanTool({
  tools,
  family,
  runs,
  plans,
}: {
  tools: SessionTools;
  family: Family;
  runs: Runs;
  plans: Plans;
}): void {
  tools.serve(planTool, {
    isFor: (run) => hasDelegates(roleOf(run)),

    prepare:
      ({ tasks }) =>
      (caller) => {
        const { project, node_id, model } = caller;
        const known = family.rolesKnownTo(caller);
        const cast = tasks.map((task) => ({ ...task, role: roleAmong(known, task.role ?? USUAL_ROLE) }));
        family.requireRoomFor(
          cast.map(({ role }) => role),
          caller,
        );

        const rows = cast.map(({ id, prompt, dependencies, role }) => ({
          ...settingsFor(role, runs.configOf(project)),
          model: role.model ?? model,
          id,
          project,
          node_id,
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
