import { z } from 'zod';
import type { Logger } from '../../platform/log.js';
import { messageOf } from '../../protocol/errors.js';
import { isFinal } from '../../protocol/records.js';
import { oneLine } from '../../protocol/text.js';
import type { RunHandle } from '../../protocol/workflows.js';
import type { NodeTable } from '../fleet/index.js';
import type { Outbox, Post } from '../outbox/index.js';
import type { Store } from '../store/index.js';
import type { WorkflowEnd, Workflows } from '../temporal/index.js';
import type { Lifecycle } from './lifecycle.js';
import type { RunRow, RunTable } from './table.js';

/** Keeps a workflow that fails as soon as it starts from doing so in a tight loop. */
const RESTART_DELAY_MS = 10_000;

const Handle = z.object({ runId: z.string(), generation: z.number() });
const Signal = Handle.extend({ news: z.object({ version: z.number(), why: z.string() }) });

export function workflowIdOf({
  id,
  project,
  generation,
}: Pick<RunRow, 'id' | 'project' | 'generation'>): string {
  const readableProject = project.slice(0, 40).replace(/[^\p{L}\p{N}_.-]/gu, '-');
  return `run-${readableProject}-${id}${generation > 1 ? `-generation-${generation}` : ''}`;
}

export interface RunWorkflowsNeeds {
  store: Store;
  table: RunTable;
  lifecycle: Lifecycle;
  nodes: NodeTable;
  outbox: Outbox;
  workflows: Workflows;
  log: Logger;
}

/** Sees to it that every live run has a workflow, and that the workflow hears the run's news. */
export class RunWorkflows {
  private readonly postStart: Post<RunHandle>;

  constructor(private readonly needs: RunWorkflowsNeeds) {
    const { outbox, lifecycle, workflows } = needs;
    this.postStart = outbox.kind('run.start', Handle, (handle) => this.sendStart(handle));
    const postSignal = outbox.kind('run.signal', Signal, ({ news, ...handle }) =>
      workflows.signal(this.idOf(handle), news),
    );

    lifecycle.changes.on('news', ({ id, generation }, news) => {
      postSignal({ runId: id, generation, news }, { destination: destinationOf(id), coalesce: true });
    });
  }

  launch({ id, generation }: RunRow, notBefore?: Date): void {
    this.postStart({ runId: id, generation }, { destination: destinationOf(id), notBefore });
  }

  /** Watches the workflows that earlier starts of the supervisor left. The outbox holds the rest. */
  start(): void {
    for (const { id, generation, started_generation } of this.needs.table.live()) {
      if (started_generation === generation) this.watch({ runId: id, generation });
    }
  }

  private async sendStart(handle: RunHandle): Promise<void> {
    const { table, nodes, workflows } = this.needs;
    const run = table.get(handle.runId);
    if (isFinal(run.state)) return;

    await workflows.start({
      type: 'run',
      id: this.idOf(handle),
      input: handle,
      summary: `${run.project}: ${oneLine(run.goal ?? 'continues what .context/ describes', 80)}`,
      attributes: {
        project: run.project,
        node: nodes.get(run.node_id)?.name ?? '',
        run: run.id,
        state: run.state,
      },
    });
    table.update(run.id, { started_generation: handle.generation });
    this.watch(handle);
  }

  private watch(handle: RunHandle): void {
    const { store, workflows, log } = this.needs;
    workflows
      .watch(this.idOf(handle), (end) => store.transaction(() => this.onEnd(handle, end)))
      .catch((error: unknown) =>
        log.error({ ...handle }, `A workflow is no longer watched: ${messageOf(error)}`),
      );
  }

  private onEnd({ runId, generation }: RunHandle, end: WorkflowEnd): void {
    const { table, lifecycle, log } = this.needs;
    const run = table.get(runId);
    if (isFinal(run.state) || run.generation !== generation) return;

    if (end === 'cancelled' || end === 'terminated') {
      return lifecycle.change(runId, {
        end: { state: 'killed', detail: `Its workflow was ${end} in Temporal.` },
      });
    }
    log.warn({ runId }, `The workflow of run ${runId} is ${end}. The run goes on with a new one.`);
    lifecycle.change(runId, { set: { generation: generation + 1 } });
    this.launch(table.get(runId), end === 'missing' ? undefined : new Date(Date.now() + RESTART_DELAY_MS));
  }

  private idOf({ runId, generation }: RunHandle): string {
    return workflowIdOf({ ...this.needs.table.get(runId), generation });
  }
}

function destinationOf(runId: string): string {
  return `temporal/${runId}`;
}
