import type * as z from 'zod';
import { HalError } from '../../../protocol/errors.js';
import { toMicro } from '../../../protocol/money.js';
import type { Node } from '../../../protocol/records/index.js';
import { pushSnapshotForChild, requestKey, type Source } from '../../../protocol/requests/index.js';
import { hasDelegates, isReadOnly, type Role } from '../../../protocol/roles/role.js';
import { delegateTool } from '../../../protocol/tools.js';
import type { Hub, NodeTable } from '../../nodes/index.js';
import {
  type Application,
  roleOf,
  type RunRow,
  type Runs,
  serveTool,
  settingsBelow,
  type ToolService,
} from '../../runs/index.js';
import type { Milestones } from '../milestones/milestones.js';
import type { Family } from './family.js';
import { backgroundFor, describeStart } from './wording.js';

type Args = z.infer<typeof delegateTool.args>;

export interface DelegateDeps {
  family: Family;
  runs: Runs;
  nodes: NodeTable;
  hub: Hub;
  milestones: Milestones;
}

export function serveDelegateTool({ family, runs, nodes, hub, milestones }: DelegateDeps): ToolService {
  function requireRoom(role: Role, { task }: Args, caller: RunRow): void {
    family.requireRoomFor([role], caller);
    const twin = family
      .delegatesOf(caller.id)
      .find((run) => run.ended_at === null && run.role === role.name && run.goal === task);
    if (twin)
      throw new HalError(
        'bad_request',
        `Run ${twin.id} is at that very task already.`,
        'End your turn: you will get its result.',
      );
  }

  function nodeFor({ node: named }: Args, caller: RunRow): Node {
    const own = nodes.get(caller.node_id);
    if (own && (named === undefined || named === own.name)) return own;

    const node = runs.placement.place(caller.project, named);
    if (node.status !== 'offline') return node;
    throw new HalError('unknown_node', `Node ${node.name} is offline.`, 'Name another, or none.');
  }

  /** Hal pushes only where a project's `publish` lets it. */
  async function lend(
    { id: runId, epoch, project, node_id }: RunRow,
    borrowerId: string,
  ): Promise<Source | null> {
    if (milestones.publisher.modeOf(project) === 'off') return null;
    const { remote, allowed } = milestones.publisher.destinationOf(project);
    const key = requestKey(runId, `lend/${borrowerId}`);
    const sent = await hub.request(node_id, pushSnapshotForChild, key, {
      runId,
      epoch,
      remote,
      allowed,
      borrowerId,
    });
    return { ...sent, remote, node: nodes.get(node_id)?.name ?? node_id };
  }

  function placeOf(
    role: Role,
    caller: RunRow,
    node: Node,
    lent: Source | null,
  ): Pick<Application, 'is_guest' | 'has_worktree' | 'lent'> {
    const isGuest =
      node.id === caller.node_id
        ? family.placeFor(role, caller) === 'guest'
        : isReadOnly(role) && lent === null;
    return { is_guest: Number(isGuest), has_worktree: Number(!isGuest), lent: lent && JSON.stringify(lent) };
  }

  function admit(id: string, role: Role, args: Args, caller: RunRow, lent: Source | null): RunRow {
    const node = nodeFor(args, caller);
    const duty = args.to_person ? 'conversation' : 'delegate';
    const settings = settingsBelow(caller, role, runs.configOf(caller.project), node);
    return runs.admission.admit({
      ...settings,
      ...placeOf(role, caller, node, lent),
      // The files that a reader looks at are its caller's to answer for.
      verify: isReadOnly(role) ? null : settings.verify,
      id,
      project: caller.project,
      goal: args.task,
      background: backgroundFor(duty),
      budget: args.budget_usd === undefined ? null : toMicro(args.budget_usd),
      parent_id: caller.id,
      duty,
      node,
      stays_on_node: 1,
      by: `run ${caller.id}`,
    });
  }

  return serveTool(delegateTool, {
    isFor: (run) => hasDelegates(roleOf(run)),

    async prepare(args, asker) {
      const role = family.roleFor(asker, args.role);
      requireRoom(role, args, asker);
      const id = runs.admission.nextId();
      const node = nodeFor(args, asker);
      // The work of its own builders would end in files that only it has, and that it cannot pass on.
      if (node.id !== asker.node_id && isReadOnly(role) && hasDelegates(role))
        throw new HalError(
          'bad_request',
          `A ${role.name} has to work on your node.`,
          'Leave out node. It can send its own specialists elsewhere.',
        );
      const lent = node.id === asker.node_id ? null : await lend(asker, id);

      return (caller) => {
        requireRoom(role, args, caller);
        const child = admit(id, role, args, caller, lent);
        return { text: describeStart(child, caller, node.name), endsTurn: args.to_person };
      };
    },
  });
}
