import {
  type Client,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type ScheduleOptionsAction,
} from '@temporalio/client';
import { TASK_QUEUE, WORKFLOW_TASK_TIMEOUT } from '../../../protocol/temporal/index.js';

export interface Schedule {
  id: string;
  workflowType: string;
  input?: unknown;
  /** It also runs whenever the supervisor starts. */
  atStart?: boolean;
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
export async function applySchedule(client: Client, schedule: Schedule): Promise<void> {
  const { id, workflowType, input, atStart, when } = schedule;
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
      args: input === undefined ? [] : [input],
      taskQueue: TASK_QUEUE,
      workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT,
    } satisfies ScheduleOptionsAction,
    // What is due once a day is still wanted after a machine has slept through its time.
    policies: { overlap: 'SKIP', catchupWindow: isDaily ? '12h' : '1m' } as const,
  };

  const handle = client.schedule.getHandle(id);
  let isPaused = false;
  try {
    await client.schedule.create({ scheduleId: id, ...settings });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    await handle.update(({ state }) => {
      isPaused = state.paused;
      return { ...settings, state };
    });
  }
  // Buffered, as a workflow from before the restart may be about to end.
  if (atStart && !isPaused) await handle.trigger('BUFFER_ONE');
}
