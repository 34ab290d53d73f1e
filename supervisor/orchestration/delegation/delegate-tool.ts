import type * as z from 'zod';
import { HalError } from '../../../protocol/errors.js';
import { toMicro } from '../../../protocol/money.js';
import type { Node } from '../../../protocol/records/index.js';
import { pushSnapshotForChild, requestKey, type Source } from '../../../protocol/requests/index.js';
import { hasDelegates, isReadOnly, type Role } from '../../../protocol/roles/role.js';
import { delegateTool } from '../../../protocol/tools.js';
import { type Act, serveTool, type StoredRun, type ToolService } from '../../runs/index.js';
import { type FamilyDeps, mayDelegate } from './family.js';
import { backgroundFor, describeStart } from './wording.js';

type Args = z.infer<typeof delegateTool.args>;

export function serveDelegateTool({ family, runs, nodes, hub, milestones }: FamilyDeps): ToolService {
  function requireRoom(role: Role, { task }: Args, caller: StoredRun): void {
    family.requireRoomFor([role], caller);
    const twin = family
      .delegatesOf(caller.id)
      .find((run) => run.endedAt === null && run.role === role.name && run.goal === task);
    if (twin)
      throw new HalError(
        'bad_request',
        `Run ${twin.id} is at that very task already.`,
        'End your turn: you will get its result.',
      );
  }

  function nodeFor({ node: named }: Args, caller: StoredRun): Node {
    const own = nodes.get(caller.nodeId);
    if (own && (named === undefined || named === own.name)) return own;

    const node = runs.placement.place(caller.project, named);
    if (node.status !== 'offline') return node;
    throw new HalError('unknown_node', `Node ${node.name} is offline.`, 'Name another, or none.');
  }

  /** Hal pushes only where a project's `publish` lets it. */
  async function pushSnapshot(
    { id: runId, epoch, project, nodeId }: StoredRun,
    borrowerId: string,
  ): Promise<Source | null> {
    if (milestones.publisher.modeOf(project) === 'off') return null;
    const { remote, allowed } = milestones.publisher.destinationOf(project);
    const key = requestKey(runId, `lend/${borrowerId}`);
    const sent = await hub.request(nodeId, pushSnapshotForChild, key, {
      runId,
      epoch,
      remote,
      allowed,
      borrowerId,
    });
    return { ...sent, remote, node: nodes.nameOf(nodeId) };
  }

  function start(
    id: string,
    role: Role,
    args: Args,
    caller: StoredRun,
    parentSnapshot: Source | null,
  ): ReturnType<Act> {
    requireRoom(role, args, caller);
    const node = nodeFor(args, caller);
    const kind = args.to_person ? 'conversation' : 'delegate';
    const isGuest =
      node.id === caller.nodeId
        ? family.placeFor(role, caller) === 'guest'
        : isReadOnly(role) && parentSnapshot === null;

    const child = runs.admission.startRun({
      kind,
      parent: caller,
      role,
      id,
      project: caller.project,
      goal: args.task,
      node,
      by: `run ${caller.id}`,
      overrides: {
        workspace: isGuest ? 'guest' : 'worktree',
        budget: args.budget_usd === undefined ? null : toMicro(args.budget_usd),
        // The files that a reader looks at are its caller's to answer for.
        ...(isReadOnly(role) && { verify: null }),
      },
      checkout: { parentSnapshot },
      background: backgroundFor(kind),
    });
    return { text: describeStart(family.asDelegate(child), caller, node.name), endsTurn: args.to_person };
  }

  return serveTool(delegateTool, {
    isFor: mayDelegate,
    prepare(args, asker) {
      const role = family.roleFor(asker, args.role);
      requireRoom(role, args, asker);
      const id = runs.admission.nextId();
      if (nodeFor(args, asker).id === asker.nodeId) return (caller) => start(id, role, args, caller, null);

      // The work of its own builders would end in files that only it has, and that it cannot pass on.
      if (isReadOnly(role) && hasDelegates(role))
        throw new HalError(
          'bad_request',
          `A ${role.name} has to work on your node.`,
          'Leave out node. It can send its own specialists elsewhere.',
        );
      return {
        askNode: () =>
          pushSnapshot(asker, id).then((snapshot) => (caller) => start(id, role, args, caller, snapshot)),
      };
    },
  });
}
