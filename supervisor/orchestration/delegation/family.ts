import { HalError } from '../../../protocol/errors.js';
import { hasDelegates, isReadOnly, type Role } from '../../../protocol/roles/role.js';
import { roleAmong, type StoredRun } from '../../runs/index.js';
import type { OrchestrationServices } from '../group.js';
import type { PlanRow } from '../plans/table.js';
import { requireWithinBounds } from './bounds.js';
import { placeBeside } from './directory-rule.js';

export type FamilyDeps = OrchestrationServices & { family: Family };

/** With `hasParentSnapshot`, it works on another node, from files that its parent has pushed. */
export type Delegate = StoredRun & { hasParentSnapshot: boolean };

export const mayDelegate = ({ roleDefinition }: StoredRun): boolean => hasDelegates(roleDefinition);

export function isDelegate({ kind }: StoredRun): boolean {
  return kind === 'delegate' || kind === 'conversation';
}

/** What a top-level run and the runs below it have in common: their roles, their bounds and their directories. */
export class Family {
  constructor(private readonly deps: OrchestrationServices) {}

  /** A pack's roles know each other without the prefix. */
  roleFor(caller: StoredRun, typed: string): Role {
    const known = this.deps.runRoles.knownTo(caller);
    const own = caller.roleDefinition;
    const sibling = own?.origin === 'pack' ? `${own.name.split('/')[0]}/${typed}` : typed;
    return roleAmong(known, known.some(({ name }) => name === sibling) ? sibling : typed);
  }

  /** Oldest first. A task is left to its plan, and an approver is none of its parent's business. */
  delegatesOf(runId: string): StoredRun[] {
    return this.deps.runs.table.childrenOf(runId).filter(isDelegate);
  }

  asDelegate(run: StoredRun): Delegate {
    return { ...run, hasParentSnapshot: this.deps.runs.details.checkoutOf(run.id).parentSnapshot !== null };
  }

  plansOf(runId: string): PlanRow[] {
    return this.deps.plans.table.submittedBy(runId);
  }

  requireRoomFor(wanted: Role[], caller: StoredRun): void {
    const { runs, plans, settings } = this.deps;
    if (caller.moveTo !== null)
      throw new HalError(
        'cannot_move',
        'This run is about to move to another node.',
        'Note what is to be delegated, and end your turn.',
      );

    const members = runs.table.familyOf(runs.table.topOf(caller).id);
    const delegates = members.flatMap((id) => this.delegatesOf(id));
    const tasks = members.flatMap((id) => this.plansOf(id)).flatMap(({ id }) => plans.table.tasksOf(id));
    requireWithinBounds(wanted, {
      lineage: runs.table.lineageOf(caller).map((run) => run.roleDefinition),
      used: delegates.length + tasks.length,
      limits: settings.config.delegation,
    });
  }

  /** For a delegate on its caller's node. */
  placeFor(role: Role, caller: StoredRun): 'guest' | 'worktree' {
    const sharers = this.sharersOf(caller);
    const holder = sharers.at(-1) ?? caller;
    return placeBeside({
      readOnly: isReadOnly(role),
      sharers: sharers.map((run) => ({
        readOnly: isReadOnly(run.roleDefinition),
        isGuest: run.workspace === 'guest',
        isBorrowed: this.asDelegate(run).hasParentSnapshot,
      })),
      hasWriter: this.deps.runs.table
        .liveBelow(holder.id)
        .some((run) => !isReadOnly(run.roleDefinition) && this.sharersOf(run).at(-1)?.id === holder.id),
    });
  }

  private sharersOf(run: StoredRun): StoredRun[] {
    const parent =
      run.workspace === 'guest' && run.parentId !== null ? this.deps.runs.table.get(run.parentId) : undefined;
    return parent?.nodeId === run.nodeId ? [run, ...this.sharersOf(parent)] : [run];
  }
}
