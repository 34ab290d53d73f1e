import type { SignalName } from '../../../protocol/temporal/index.js';
import { type Capability, on } from '../../core/index.js';
import { runAdmitted, runEnded, type StoredRun } from '../../runs/index.js';
import { planBegun, planEnded } from '../plans/plans.js';
import type { PlanRow } from '../plans/table.js';
import type { FamilyDeps } from './family.js';
import { describeOutcome, describePlan } from './wording.js';

/** A child's end wakes its parent with the result, and a parent's end ends its children. Each is one transaction. */
export class Outcomes implements Capability {
  readonly hookHandlers = [
    on(runEnded, (run) => {
      this.endBelow(run);
      if (run.kind === 'delegate' || run.kind === 'conversation')
        this.wakeParent(run.parentId, () => this.ofRun(run));
    }),
    on(planEnded, (plan) => this.wakeParent(plan.parentId, () => this.ofPlan(plan))),
    // The parent's turn may be over already, and its hold is worked out with each change.
    on(runAdmitted, ({ parentId, kind }) =>
      this.recomputeParent(parentId, kind === 'review' ? undefined : 'childStarted'),
    ),
    on(planBegun, ({ parentId }) => this.recomputeParent(parentId, 'childStarted')),
  ];

  constructor(private readonly deps: FamilyDeps) {}

  ofRun(child: StoredRun, limit?: number): string {
    return describeOutcome(
      this.deps.family.asDelegate(child),
      this.deps.milestones.publisher.remoteOf(child.project),
      limit,
    );
  }

  ofPlan({ id }: PlanRow, limit?: number): string {
    const { plans, runs } = this.deps;
    return describePlan(plans.recordOf(id), (runId) => runs.table.find(runId)?.result ?? null, limit);
  }

  private recomputeParent(parentId: string | null, signal: SignalName | undefined): void {
    if (parentId !== null) this.deps.runs.lifecycle.change(parentId, { signal });
  }

  private wakeParent(parentId: string | null, describe: () => string): void {
    const { table, messages } = this.deps.runs;
    if (parentId !== null && table.get(parentId).endedAt === null)
      messages.wake(parentId, 'delegation_ended', describe());
  }

  private endBelow({ id, state }: StoredRun): void {
    const { family, runs, plans } = this.deps;
    const detail = `Its parent, run ${id}, ${state === 'killed' ? 'was killed' : 'has ended'}.`;
    // The youngest first, so that no queued one takes the slot of one that was just killed.
    for (const child of runs.table.liveChildrenOf(id).toReversed()) runs.lifecycle.kill(child.id, detail);
    for (const plan of family.plansOf(id)) if (plan.state === 'running') plans.cancel(plan, `run ${id}`);
  }
}
