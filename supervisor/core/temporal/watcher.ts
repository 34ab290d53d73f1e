import type { Logger } from '../../../platform/log.js';
import { pause } from '../../../platform/waiting.js';
import { messageOf } from '../../../protocol/errors.js';
import { type RegistryTable, type RegisteredWorkflow, workflowIdOf } from './registry-table.js';
import type { WorkflowEnd, WorkflowClient } from './client.js';

const POLL_MS = 1000;
/** Covers the lag of Temporal's lists, and a clock that differs from ours. */
const OVERLAP_MS = 60_000;
const FULL_CHECK_MS = 5 * 60_000;

/**
 * Notices the workflows that have ended before their work. It asks for one list, whatever their number: a long
 * poll for each would pass Temporal's limit of 1,200.
 */
export class WorkflowWatcher {
  private lastFullCheck: { at: number; namespaceId: string | undefined } | undefined;

  constructor(
    private readonly table: RegistryTable,
    private readonly workflows: WorkflowClient,
    private readonly onEnd: (workflow: RegisteredWorkflow, end: WorkflowEnd) => void,
    private readonly log: Logger,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        for (const workflow of await this.suspects()) {
          const end = await this.workflows.endOf(workflowIdOf(workflow));
          if (end && !signal.aborted) this.onEnd(workflow, end);
        }
      } catch (error) {
        this.log.debug(`The workflows cannot be checked: ${messageOf(error)}`);
        this.checkAllSoon();
      }
      await pause(POLL_MS, signal);
    }
  }

  checkAllSoon(): void {
    this.lastFullCheck = undefined;
  }

  /** One that is gone is in no list, so now and then all are compared with those that run. */
  private async suspects(): Promise<RegisteredWorkflow[]> {
    const { lastFullCheck: last, workflows } = this;
    if (last && last.namespaceId === workflows.namespaceId && Date.now() - last.at < FULL_CHECK_MS) {
      const stopped = await workflows.idsStoppedSince(new Date(Date.now() - OVERLAP_MS));
      return stopped.size === 0
        ? []
        : this.started().filter((workflow) => stopped.has(workflowIdOf(workflow)));
    }

    this.lastFullCheck = { at: Date.now(), namespaceId: workflows.namespaceId };
    const started = this.started();
    const running = started.length === 0 ? new Set() : await workflows.runningIds();
    return started.filter((workflow) => !running.has(workflowIdOf(workflow)));
  }

  private started(): RegisteredWorkflow[] {
    return this.table.open().filter(({ started }) => started);
  }
}
