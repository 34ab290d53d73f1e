import {
  planCancelCommand,
  planListCommand,
  planRetryCommand,
  planRunCommand,
  planShowCommand,
} from '../../protocol/commands/index.js';
import { HalError } from '../../protocol/errors.js';
import type { NewPlan } from '../../protocol/records/plans.js';
import { type Actor, maySee, visibleTo } from '../access/index.js';
import { type CommandHandler, handle } from '../commands/index.js';
import { requireInService, type Runs } from '../runs/index.js';
import { rowsBefore, toPage } from '../store/index.js';
import type { Plans } from './plans.js';
import type { NewTaskRow, PlanRow } from './table.js';

const ROLE_NOTICE =
  'This version has no roles. Each task runs with all that its project permits, whatever role it names.';

export function planHandlers(plans: Plans, { directory, placement, configOf }: Runs): CommandHandler[] {
  function named(id: string, actor: Actor): PlanRow {
    const plan = plans.table.find(id);
    if (plan && plans.table.tasksOf(id).every(({ project }) => maySee(actor, project))) return plan;
    throw new HalError('unknown_plan', `There is no plan "${id}".`);
  }

  /** All of a project's tasks are on one node, as the plan's branch is. */
  function rowsOf(plan: NewPlan, actor: Actor): NewTaskRow[] {
    const places = new Map<string, { project: string; node_id: string }>();
    const nodeIds = new Map<string, string>();
    const placeOf = (typed: string): { project: string; node_id: string } => {
      const project = directory.project(typed, actor);
      nodeIds.set(project, nodeIds.get(project) ?? requireInService(placement.place(project, plan.node)).id);
      return { project, node_id: nodeIds.get(project) ?? '' };
    };

    return plan.tasks.map(({ id, prompt, dependencies, role, agentName, ...own }) => {
      const typed = own.project ?? plan.project;
      if (typed === undefined)
        throw new HalError(
          'bad_request',
          `The task "${id}" has no project.`,
          'Name one for the task or for the plan.',
        );
      const place = places.get(typed) ?? placeOf(typed);
      places.set(typed, place);

      const config = configOf(place.project);
      const [verify, model] = [
        own.verify ?? plan.verify ?? config.verify ?? null,
        own.model ?? plan.model ?? config.model ?? null,
      ];
      return {
        id,
        ...place,
        parents: [...new Set(dependencies)],
        prompt,
        verify,
        model,
        role: role ?? agentName ?? null,
      };
    });
  }

  return [
    handle(planRunCommand, (plan, actor) => {
      const rows = rowsOf(plan, actor);
      return plans.recordOf(
        plans.admit(rows, rows.some(({ role }) => role !== null) ? ROLE_NOTICE : null, actor.name).id,
      );
    }),

    handle(planListCommand, ({ after, limit }, actor) => {
      const rows = plans.table.newestFirst({
        before: rowsBefore(after),
        limit: limit + 1,
        ...visibleTo(actor),
      });
      return toPage(rows, limit, {
        cursorOf: ({ position }) => position,
        itemOf: ({ id }) => plans.recordOf(id),
      });
    }),

    handle(planShowCommand, ({ id }, actor) => plans.recordOf(named(id, actor).id)),

    handle(planRetryCommand, ({ id }, actor) => {
      plans.retry(named(id, actor), actor.name);
      return plans.recordOf(id);
    }),

    handle(planCancelCommand, ({ id }, actor) => {
      plans.cancel(named(id, actor), actor.name);
      return plans.recordOf(id);
    }),
  ];
}
