import { HalError } from '../../protocol/errors.js';
import { runStarted } from '../../protocol/events/index.js';
import type { Node } from '../../protocol/records.js';
import { snapshotRef } from '../../protocol/requests.js';
import { shorten } from '../../protocol/text.js';
import type { EventLog } from '../events/index.js';
import type { NodeTable } from '../fleet/index.js';
import { newId } from '../store/index.js';
import type { WorkflowKeeper } from '../temporal/index.js';
import type { Lifecycle } from './lifecycle.js';
import { NODE_HOLD, nodeHold } from './placement/index.js';
import type { NewRun, RunRow, RunTable } from './table.js';
import { RUN_WORKFLOW } from './workflows.js';

export function dirtyNotice(runId: string): string {
  return `The directory had uncommitted changes. The snapshot ${snapshotRef(runId, 'start')} keeps them as they were.`;
}

export interface Application extends Omit<NewRun, 'id' | 'node_id' | 'notice'> {
  node: Node;
  by: string;
  dirty?: boolean | undefined;
  /** It may line up behind a live run in the project's own directory. */
  queue?: boolean | undefined;
}

/** Lets runs in: every run passes `admit`. */
export class Admission {
  constructor(
    private readonly table: RunTable,
    private readonly nodes: NodeTable,
    private readonly lifecycle: Lifecycle,
    private readonly events: EventLog,
    private readonly keeper: WorkflowKeeper,
    private readonly usualBudgetOf: (project: string) => number | null,
  ) {}

  requireFree(project: string): void {
    const [live] = this.table.liveInOwnDirectory(project);
    if (live)
      throw new HalError(
        'project_busy',
        `${project} already has a live run: ${live.id}, which is ${live.state}.`,
      );
  }

  /** Call inside a transaction, which is what keeps two starts at once from both passing. */
  admit({ node, by, dirty, queue, ...settings }: Application): RunRow {
    if (!queue && !settings.has_worktree) this.requireFree(settings.project);
    const id = newId('r', (taken) => this.table.find(taken) !== undefined);
    const budget = settings.budget ?? this.usualBudgetOf(settings.project);
    this.table.insert({ ...settings, id, budget, node_id: node.id, notice: dirty ? dirtyNotice(id) : null });
    this.keeper.launch(RUN_WORKFLOW, id, settings.project);

    const run = this.table.get(id);
    this.events.record(runStarted, this.lifecycle.subjectOf(run), {
      goal: run.goal && shorten(run.goal, 2000),
      by,
    });
    // Its state is worked out once all holds are on, so that a held run never shows as working.
    this.table.setHold(id, NODE_HOLD, nodeHold(this.nodes.get(node.id) ?? node, run));
    this.lifecycle.changes.emit('admitted', run);
    this.lifecycle.changes.emit('placed', run);
    this.lifecycle.change(id, {});
    return this.table.get(id);
  }
}
