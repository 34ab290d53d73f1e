import type { RunRow, Runs } from '../../runs/index.js';
import type { Milestones } from '../milestones/milestones.js';
import type { Plans } from '../plans/plans.js';
import type { PlanRow } from '../plans/table.js';
import type { Family } from './family.js';
import { describeOutcome, describePlan } from './wording.js';

export interface OutcomeParts {
  family: Family;
  runs: Runs;
  plans: Plans;
  milestones: Milestones;
}

/** A child's end wakes its parent with the result, and a parent's end ends its children. Each is one transaction. */
export class Outcomes {
  constructor(private readonly parts: OutcomeParts) {
    const { runs, plans } = parts;
    runs.lifecycle.changes.on('ended', (run) => {
      this.endBelow(run);
      if (run.duty === 'delegate' || run.duty === 'conversation')
        this.tell(run.parent_id, () => this.ofRun(run));
    });
    plans.changes.on('ended', (plan) => this.tell(plan.parent_id, () => this.ofPlan(plan)));

    // The parent's turn may be over already, and its hold is worked out with each change.
    runs.lifecycle.changes.on('admitted', ({ parent_id }) => this.settle(parent_id));
    plans.changes.on('started', ({ parent_id }) => this.settle(parent_id));
  }

  ofRun(child: RunRow, limit?: number): string {
    return describeOutcome(child, this.parts.milestones.publisher.remoteOf(child.project), limit);
  }

  ofPlan({ id }: PlanRow, limit?: number): string {
    const { plans, runs } = this.parts;
    return describePlan(plans.recordOf(id), (runId) => runs.table.find(runId)?.result ?? null, limit);
  }

  private settle(parentId: string | null): void {
    if (parentId !== null) this.parts.runs.lifecycle.change(parentId, { news: 'it has delegated' });
  }

  private tell(parentId: string | null, describe: () => string): void {
    const { table, messages } = this.parts.runs;
    if (parentId !== null && table.get(parentId).ended_at === null)
      messages.wake(parentId, 'delegation_ended', describe());
  }

  private endBelow({ id, state }: RunRow): void {
    const { family, runs, plans } = this.parts;
    const detail = `Its parent, run ${id}, ${state === 'killed' ? 'was killed' : 'has ended'}.`;
    // The youngest first, so that no queued one takes the slot of one that was just killed.
    for (const child of runs.table.liveChildrenOf(id).toReversed())
      runs.lifecycle.change(child.id, { end: { state: 'killed', detail }, news: 'its parent has ended' });
    for (const plan of family.plansOf(id)) if (plan.state === 'running') plans.cancel(plan, `run ${id}`);
  }
}
