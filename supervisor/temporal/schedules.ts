import { type Client, ScheduleAlreadyRunning } from '@temporalio/client';
import { TASK_QUEUE, WORKFLOW_TASK_TIMEOUT } from '../../protocol/workflows.js';

export interface Schedule {
  id: string;
  workflowType: string;
  everyMs: number;
}

/** Makes a Temporal Schedule, or brings it up to date. One that a person has paused stays so. */
export async function applySchedule(client: Client, { id, workflowType, everyMs }: Schedule): Promise<void> {
  const settings = {
    // Temporal counts in whole seconds.
    spec: { intervals: [{ every: Math.ceil(everyMs / 1000) * 1000 }] },
    action: {
      type: 'startWorkflow',
      workflowType,
      workflowId: id,
      taskQueue: TASK_QUEUE,
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    } as const,
    policies: { overlap: 'SKIP', catchupWindow: '1m' } as const,
  };

  try {
    await client.schedule.create({ scheduleId: id, ...settings });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    await client.schedule.getHandle(id).update(({ state }) => ({ ...settings, state }));
  }
}
