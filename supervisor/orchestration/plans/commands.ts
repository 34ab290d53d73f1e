import {
  planCancelCommand,
  planListCommand,
  planRetryCommand,
  planRunCommand,
  planShowCommand,
} from '../../../protocol/commands/index.js';
import { HalError } from '../../../protocol/errors.js';
import type { NewPlan, NewTask } from '../../../protocol/records/plans.js';
import type { Role, RoleEntry } from '../../../protocol/roles/role.js';
import { roleNameFor } from '../../../protocol/roles/stock-agents.js';
import {
  type Actor,
  type CommandHandler,
  handle,
  prepareThenHandle,
  mapPage,
  maySee,
  rowsBefore,
  toPage,
} from '../../core/index.js';
import { requireInService, roleAmong, type Roles, type Runs, settingsFor } from '../../runs/index.js';
import type { Plans } from './plans.js';
import type { NewTaskRow, PlanRow } from './table.js';

function roleOfTask({ role: typed }: NewTask, entries: RoleEntry[]): Role | null {
  const name = roleNameFor(typed, entries);
  return name === undefined ? null : roleAmong(entries, name);
}

type PlacedTask = NewTask & Pick<NewTaskRow, 'project' | 'nodeId'>;

export function planHandlers(
  plans: Plans,
  { lookup, placement, configOf }: Runs,
  roles: Roles,
): CommandHandler[] {
  function requireVisiblePlan(id: string, actor: Actor): PlanRow {
    const plan = plans.table.find(id);
    if (plan && plans.table.tasksOf(id).every(({ project }) => maySee(actor, project))) return plan;
    throw new HalError('unknown_plan', `There is no plan "${id}".`);
  }

  /** All of a project's tasks are on one node, as the plan's branch is. */
  function placeTasks(plan: NewPlan, actor: Actor): PlacedTask[] {
    const places = new Map<string, { project: string; nodeId: string }>();
    const nodeIds = new Map<string, string>();
    const placeOf = (typed: string): { project: string; nodeId: string } => {
      const project = lookup.project(typed, actor);
      nodeIds.set(project, nodeIds.get(project) ?? requireInService(placement.place(project, plan.node)).id);
      return { project, nodeId: nodeIds.get(project) ?? '' };
    };

    return plan.tasks.map((task) => {
      const typed = task.project ?? plan.project;
      if (typed === undefined)
        throw new HalError(
          'bad_request',
          `The task "${task.id}" has no project.`,
          'Name one for the task or for the plan.',
        );
      const place = places.get(typed) ?? placeOf(typed);
      places.set(typed, place);
      // `agentName` is another name for the role, which a plan may use too.
      return { ...task, ...place, role: task.role ?? task.agentName };
    });
  }

  /** The roles that each project's tasks can name. */
  async function rolesFor(tasks: PlacedTask[]): Promise<Map<string, RoleEntry[]>> {
    const entries = new Map<string, RoleEntry[]>();
    for (const { project, nodeId, role } of tasks) {
      if (role === undefined || entries.has(project)) continue;
      const names = tasks.flatMap((task) => (task.project === project ? (task.role ?? []) : []));
      entries.set(project, roles.entries(await roles.projectFilesIfNeeded(names, { nodeId, project })));
    }
    return entries;
  }

  function rowOf(task: PlacedTask, plan: NewPlan, entries: RoleEntry[]): NewTaskRow {
    const { id, project, nodeId, prompt, dependencies, verify, model = plan.model } = task;
    const config = { ...configOf(project), verify: plan.verify ?? configOf(project).verify };
    const settings = settingsFor(roleOfTask(task, entries), config, { verify, model });
    return { id, project, nodeId, parents: [...new Set(dependencies)], prompt, ...settings };
  }

  return [
    prepareThenHandle(planRunCommand, async (plan, actor) => {
      const entries = await rolesFor(placeTasks(plan, actor));
      return () => {
        const rows = placeTasks(plan, actor).map((task) =>
          rowOf(task, plan, entries.get(task.project) ?? []),
        );
        return plans.recordOf(plans.admit(rows, actor.name).id);
      };
    }),

    handle(planListCommand, ({ after, limit }, actor) => {
      const rows = plans.table.newestFirst({ before: rowsBefore(after), limit: limit + 1 }, actor);
      return mapPage(toPage(rows, limit, 'position'), ({ id }) => plans.recordOf(id));
    }),

    handle(planShowCommand, ({ id }, actor) => plans.recordOf(requireVisiblePlan(id, actor).id)),

    handle(planRetryCommand, ({ id }, actor) => {
      plans.retry(requireVisiblePlan(id, actor), actor.name);
      return plans.recordOf(id);
    }),

    handle(planCancelCommand, ({ id }, actor) => {
      plans.cancel(requireVisiblePlan(id, actor), actor.name);
      return plans.recordOf(id);
    }),
  ];
}
