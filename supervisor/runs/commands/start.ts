import { startCommand } from '../../../protocol/commands/index.js';
import { codeOf, HalError } from '../../../protocol/errors.js';
import { toMicro } from '../../../protocol/money.js';
import { describeWorkspace, type WorkspaceDescription } from '../../../protocol/requests/index.js';
import { cannotChangeFiles, keepsNotes } from '../../../protocol/roles/role.js';
import { type CommandHandler, prepareThenHandle } from '../../core/index.js';
import type { NodeServices } from '../../nodes/index.js';
import { harnessOf, requireHarnessSupport } from '../harness.js';
import type { Roles } from '../roles/roles.js';
import type { Runs } from '../runs.js';
import { settingsFor } from '../settings.js';
import { requireOnePlace, takesWorktree, whereToWork } from './worktree-choice.js';

const LOOK_TIMEOUT_MS = 5000;

/** No waiting mends these. */
const REFUSALS = ['bad_request', 'unknown_base', 'branch_taken', 'missing_program'];

export function startHandler(deps: NodeServices & { runs: Runs; roles: Roles }): CommandHandler {
  const { questions, manifests, roles } = deps;
  const { admission, placement, lookup, configOf, isInGraph } = deps.runs;

  /** Gives undefined if the node is away or slow. The run then finds out when it begins. */
  async function lookAt(
    nodeId: string,
    question: { project: string; writes: boolean; base: string | null; branch: string | null },
  ): Promise<WorkspaceDescription | undefined> {
    return questions.ask(nodeId, describeWorkspace, question, LOOK_TIMEOUT_MS).catch((error: unknown) => {
      // The run of a project in the manifest waits for its clone.
      if (codeOf(error) === 'bad_directory' && manifests.specOf(question.project) === null) throw error;
      if (REFUSALS.includes(codeOf(error) ?? '')) throw error;
      return undefined;
    });
  }

  return prepareThenHandle(startCommand, async (args, actor) => {
    const project = lookup.project(args.project, actor);
    const { queue, base = null, branch = null } = args;
    const worktree = requireOnePlace(args);
    const config = configOf(project);
    const harness = args.harness ?? harnessOf(config);
    const node = placement.place(project, args.node, harness);
    const role = args.role === undefined ? null : await roles.find(args.role, { nodeId: node.id, project });
    requireHarnessSupport(node, harness, role);
    // Any number may read a directory beside the run that has it.
    const isGuest = cannotChangeFiles(role) && !queue && !worktree;
    const workspace = await lookAt(node.id, { project, writes: !isGuest, base, branch });

    const goal = args.goal ?? config.goal ?? null;
    // The others go on with what is there, or make a milestone, which only the project's own directory does.
    const avoidsPerson = goal !== null && !args.inPlace && !isGuest && !isInGraph(project);
    const request = { worktree, avoidsPerson, base, branch, isQueued: queue ?? false };
    if (!queue && !isGuest && !takesWorktree(request, workspace)) admission.requireFree(project);
    if (goal === null && worktree)
      throw new HalError('no_goal', 'A run in a worktree needs a goal, as it does not get the notes.');
    if (goal === null && !keepsNotes(role))
      throw new HalError('no_goal', `A run in the role ${role?.name} needs a goal, as it keeps no notes.`);
    if (goal === null && !workspace?.hasNotes) {
      const why = workspace
        ? 'its .context/ describes no work'
        : `node ${node.name} cannot be asked for its notes`;
      throw new HalError('no_goal', `${project} has no goal in the config, and ${why}.`);
    }

    const overrides = {
      ...settingsFor(role, config, args),
      harness,
      budget: args.budgetUsd === undefined ? null : toMicro(args.budgetUsd),
      workspace: isGuest ? 'guest' : 'project',
      staysOnNode: args.node !== undefined || base !== null,
    } as const;
    return () => {
      const id = admission.nextId();
      // Placed again, as other runs may have taken the node while it was being asked.
      const placed = base === null && branch === null ? placement.place(project, args.node, harness) : node;
      const place = whereToWork(id, request, placed.id === node.id ? workspace : undefined);
      admission.startRun({
        kind: 'work',
        origin: 'person',
        id,
        project,
        goal,
        node: placed,
        by: actor.name,
        overrides: { ...overrides, ...place.overrides },
        checkout: { ...place.checkout, ignoresMilestone: args.force },
        dirty: place.dirty,
        force: args.force,
        queue,
      });
      return lookup.recordOf(id);
    };
  });
}
