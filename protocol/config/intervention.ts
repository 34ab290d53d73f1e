import * as z from 'zod';
import type { Policy } from '../workflows.js';
import { count, dollars, flag, minutes, percent, positiveCount, seconds } from './values.js';

/** Every key is optional, as a project's section overrides the global one key by key. */
export const AutoIntervention = z
  .strictObject({
    resume_on_idle: z
      .strictObject({ enabled: flag, idle_threshold_minutes: minutes, max_retries: count })
      .partial(),
    interrupt_on_stall: z
      .strictObject({ enabled: flag, stall_minutes: minutes, tool_stall_minutes: minutes })
      .partial(),
    retry_on_error: z.strictObject({ enabled: flag, backoff_sec: seconds, max_retries: count }).partial(),
    restart_on_compaction: z
      .strictObject({
        enabled: flag,
        compaction_threshold: positiveCount,
        context_percent: percent.nullable(),
      })
      .partial(),
    restart_on_task_complete: z.strictObject({ enabled: flag }).partial(),
    handover: z.strictObject({ timeout_sec: seconds, max_wait_sec: seconds }).partial(),
    check_retries: count,
    max_prompts: positiveCount,
    approval_timeout_minutes: minutes.nullable(),
    kill_on_cost: z.strictObject({ enabled: flag, daily_limit_usd: dollars }).partial(),
  })
  .partial();
export type AutoIntervention = z.infer<typeof AutoIntervention>;

const SECOND = 1000;
const MINUTE = 60 * SECOND;

export function resolvePolicy(global: AutoIntervention, project: AutoIntervention = {}): Policy {
  const merged = { ...global, ...project };
  const idle = { ...global.resume_on_idle, ...project.resume_on_idle };
  const stall = { ...global.interrupt_on_stall, ...project.interrupt_on_stall };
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
    stall: {
      enabled: stall.enabled ?? true,
      modelMs: (stall.stall_minutes ?? 10) * MINUTE,
      toolMs: (stall.tool_stall_minutes ?? 60) * MINUTE,
    },
    handover: handoverPolicy(global, project),
    checkRetries: merged.check_retries ?? 3,
    maxPrompts: merged.max_prompts ?? 100,
    approvalTimeoutMs: merged.approval_timeout_minutes ? merged.approval_timeout_minutes * MINUTE : null,
  };
}

function handoverPolicy(global: AutoIntervention, project: AutoIntervention): Policy['handover'] {
  const { enabled = true, ...full } = { ...global.restart_on_compaction, ...project.restart_on_compaction };
  const task = { ...global.restart_on_task_complete, ...project.restart_on_task_complete };
  const limits = { ...global.handover, ...project.handover };
  return {
    atCompactions: enabled ? (full.compaction_threshold ?? 2) : null,
    atContextPercent: enabled ? (full.context_percent ?? null) : null,
    onTaskDone: task.enabled ?? true,
    maxWaitMs: (limits.max_wait_sec ?? 600) * SECOND,
    timeoutMs: (limits.timeout_sec ?? 60) * SECOND,
  };
}
