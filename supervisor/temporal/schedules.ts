import { type Client, ScheduleAlreadyRunning, ScheduleNotFoundError } from '@temporalio/client';
import { TASK_QUEUE, WORKFLOW_TASK_TIMEOUT } from '../../protocol/workflows.js';

export interface Schedule {
  id: string;
  workflowType: string;
  /** Null removes it. */
  when: { everyMs: number } | { hour: number; minute: number; timezone: string } | null;
}

async function removeSchedule(client: Client, id: string): Promise<void> {
  try {
    await client.schedule.getHandle(id).delete();
  } catch (error) {
    if (!(error instanceof ScheduleNotFoundError)) throw error;
  }
}

/** Makes a Temporal Schedule, or brings it up to date. One that a person has paused stays so. */
export async function applySchedule(client: Client, { id, workflowType, when }: Schedule): Promise<void> {
  if (when === null) return removeSchedule(client, id);

  const isDaily = 'hour' in when;
  const settings = {
    spec: isDaily
      ? { calendars: [{ hour: when.hour, minute: when.minute }], timezone: when.timezone }
      : // Temporal counts in whole seconds.
        { intervals: [{ every: Math.ceil(when.everyMs / 1000) * 1000 }] },
    action: {
      type: 'startWorkflow',
      workflowType,
      workflowId: id,
      taskQueue: TASK_QUEUE,
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    } as const,
    // What is due once a day is still wanted after a machine has slept through its time.
    policies: { overlap: 'SKIP', catchupWindow: isDaily ? '12h' : '1m' } as const,
  };

  try {
    await client.schedule.create({ scheduleId: id, ...settings });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    await client.schedule.getHandle(id).update(({ state }) => ({ ...settings, state }));
  }
}
