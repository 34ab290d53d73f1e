import { z } from 'zod';
import type { Policy } from '../workflows.js';
import { count, flag, minutes, positiveCount, seconds, unsupported } from './values.js';

/** Every key is optional, as a project's section overrides the global one key by key. */
export const AutoIntervention = z
  .strictObject({
    resume_on_idle: z
      .strictObject({ enabled: flag, idle_threshold_minutes: minutes, max_retries: count })
      .partial(),
    retry_on_error: z.strictObject({ enabled: flag, backoff_sec: seconds, max_retries: count }).partial(),
    check_retries: count,
    max_prompts: positiveCount,
    interrupt_on_stall: unsupported,
    restart_on_compaction: unsupported,
    restart_on_task_complete: unsupported,
    kill_on_cost: unsupported,
    handover: unsupported,
    approval_timeout_minutes: unsupported,
  })
  .partial();
export type AutoIntervention = z.infer<typeof AutoIntervention>;

const SECOND = 1000;
const MINUTE = 60 * SECOND;

export function resolvePolicy(global: AutoIntervention, project: AutoIntervention = {}): Policy {
  const merged = { ...global, ...project };
  const idle = { ...global.resume_on_idle, ...project.resume_on_idle };
  const error = { ...global.retry_on_error, ...project.retry_on_error };
  return {
    idle: {
      enabled: idle.enabled ?? true,
      thresholdMs: (idle.idle_threshold_minutes ?? 5) * MINUTE,
      maxRetries: idle.max_retries ?? 3,
    },
    error: {
      enabled: error.enabled ?? true,
      backoffMs: (error.backoff_sec ?? 30) * SECOND,
      maxRetries: error.max_retries ?? 8,
    },
    checkRetries: merged.check_retries ?? 3,
    maxPrompts: merged.max_prompts ?? 100,
  };
}
