import type { Logger } from '../../../platform/log.js';
import { pause } from '../../../platform/waiting.js';
import { messageOf } from '../../../protocol/errors.js';
import { type RegistryTable, type RegisteredWorkflow, workflowIdOf } from './registry-table.js';
import type { WorkflowEnd, WorkflowClient } from './client.js';

const POLL_MS = 1000;
/** Covers the lag of Temporal's lists, and a clock that differs from ours. */
const OVERLAP_MS = 60_000;
const FULL_CHECK_MS = 5 * 60_000;
const RUNNING = { closed: false, started: true };

/**
 * Notices the workflows that have ended before their work. It asks for one list, whatever their number: a long
 * poll for each would pass Temporal's limit of 1,200.
 */
export class WorkflowWatcher {
  private lastFullCheck: { at: number; namespaceId: string | undefined } | undefined;
  private readonly doubted = new Set<string>();

  constructor(
    private readonly table: RegistryTable,
    private readonly workflows: WorkflowClient,
    private readonly log: Logger,
    private readonly listener: {
      onEnd(workflow: RegisteredWorkflow, end: WorkflowEnd): void;
      onFullCheck(): void;
    },
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        for (const workflow of [...(await this.unlisted()), ...this.takeDoubted()]) {
          const end = await this.workflows.endOf(workflowIdOf(workflow));
          if (end && !signal.aborted) this.listener.onEnd(workflow, end);
        }
      } catch (error) {
        this.log.debug(`The workflows cannot be checked: ${messageOf(error)}`);
        this.lastFullCheck = undefined;
      }
      await pause(POLL_MS, signal);
    }
  }

  /** For one that a signal has not reached. */
  checkSoon(key: string): void {
    this.doubted.add(key);
  }

  private takeDoubted(): RegisteredWorkflow[] {
    const keys = [...this.doubted];
    this.doubted.clear();
    return keys.flatMap((key) => this.table.all({ key, ...RUNNING }));
  }

  /** One that is gone is not listed as stopped, so now and then all are compared with those that run. */
  private async unlisted(): Promise<RegisteredWorkflow[]> {
    const { lastFullCheck: last, table, workflows } = this;
    if (last && last.namespaceId === workflows.namespaceId && Date.now() - last.at < FULL_CHECK_MS) {
      const stopped = await workflows.idsStoppedSince(new Date(Date.now() - OVERLAP_MS));
      return stopped.size === 0
        ? []
        : table.all(RUNNING).filter((workflow) => stopped.has(workflowIdOf(workflow)));
    }

    this.lastFullCheck = { at: Date.now(), namespaceId: workflows.namespaceId };
    const expected = table.all(RUNNING);
    const running = await workflows.runningIds();
    this.listener.onFullCheck();
    return expected.filter((workflow) => !running.has(workflowIdOf(workflow)));
  }
}
