import * as z from 'zod';
import type { Policy } from '../temporal/index.js';
import { count, dollars, flag, minutes, percent, positiveCount, seconds } from './values.js';

/** Every key is optional, as a project's section overrides the global one key by key. */
export const AutoIntervention = z
  .strictObject({
    resume_on_idle: z
      .strictObject({
        enabled: flag.describe('Whether a session that stops before it is done is resumed.'),
        idle_threshold_minutes: minutes.describe('How long it is left idle first.'),
        max_retries: count.describe('Resumes without progress before the handover that is the last try.'),
      })
      .partial(),
    interrupt_on_stall: z
      .strictObject({
        enabled: flag.describe(
          'Whether a busy session that shows no sign of life is interrupted and resumed. If not, it waits for a person.',
        ),
        stall_minutes: minutes.describe('How long the model may send nothing.'),
        tool_stall_minutes: minutes.describe('How long a running tool may print nothing and use no CPU.'),
      })
      .partial(),
    retry_on_error: z
      .strictObject({
        enabled: flag.describe(
          'Whether a session is resumed after its provider failed or its harness crashed.',
        ),
        backoff_sec: seconds.describe('The first wait before such a retry.'),
        max_retries: count.describe('Such retries before the handover that is the last try.'),
      })
      .partial(),
    restart_on_compaction: z
      .strictObject({
        enabled: flag.describe('Whether a full context leads to a handover.'),
        compaction_threshold: positiveCount.describe('How many compactions of one session make it full.'),
        context_percent: percent
          .nullable()
          .describe('Also count it as full when one model call uses this much of the context.'),
      })
      .partial(),
    restart_on_task_complete: z
      .strictObject({
        enabled: flag.describe(
          'Whether a finished task leads to a handover. If not, the session is resumed like any idle one.',
        ),
      })
      .partial(),
    handover: z
      .strictObject({
        timeout_sec: seconds.describe(
          'How long the old session may be without activity while it writes its notes. It has ten times that in all.',
        ),
        max_wait_sec: seconds.describe(
          'How long a running tool may take to finish before a handover interrupts it.',
        ),
      })
      .partial(),
    check_retries: count.describe(
      'How often a failed check goes back to the session before the run waits for a person.',
    ),
    max_prompts: positiveCount.describe(
      'The most prompts that Hal sends in a run by itself, progress or not.',
    ),
    approval_timeout_minutes: minutes
      .nullable()
      .describe('After this long a permission or a question is denied, with that reason.'),
    kill_on_cost: z
      .strictObject({
        enabled: flag.describe(
          'Whether passing `daily_limit_usd` [kills runs](cost.md#kill_on_cost). If not, it only alerts.',
        ),
        daily_limit_usd: dollars.describe("The limit for the fleet's day."),
      })
      .partial(),
  })
  .partial();
export type AutoIntervention = z.infer<typeof AutoIntervention>;

export const DEFAULT_INTERVENTION = {
  resume_on_idle: { enabled: true, idle_threshold_minutes: 5, max_retries: 3 },
  interrupt_on_stall: { enabled: true, stall_minutes: 10, tool_stall_minutes: 60 },
  retry_on_error: { enabled: true, backoff_sec: 30, max_retries: 8 },
  restart_on_compaction: { enabled: true, compaction_threshold: 2, context_percent: null },
  restart_on_task_complete: { enabled: true },
  handover: { timeout_sec: 60, max_wait_sec: 600 },
  check_retries: 3,
  max_prompts: 100,
  approval_timeout_minutes: null,
  kill_on_cost: { enabled: false, daily_limit_usd: 50 },
} satisfies Required<AutoIntervention>;

const SECOND = 1000;
const MINUTE = 60 * SECOND;

export function resolvePolicy(global: AutoIntervention, project: AutoIntervention = {}): Policy {
  const defaults = DEFAULT_INTERVENTION;
  const merged = { ...defaults, ...global, ...project };
  const idle = { ...defaults.resume_on_idle, ...global.resume_on_idle, ...project.resume_on_idle };
  const stall = {
    ...defaults.interrupt_on_stall,
    ...global.interrupt_on_stall,
    ...project.interrupt_on_stall,
  };
  const error = { ...defaults.retry_on_error, ...global.retry_on_error, ...project.retry_on_error };
  return {
    idle: {
      enabled: idle.enabled,
      thresholdMs: idle.idle_threshold_minutes * MINUTE,
      maxRetries: idle.max_retries,
    },
    error: { enabled: error.enabled, backoffMs: error.backoff_sec * SECOND, maxRetries: error.max_retries },
    stall: {
      enabled: stall.enabled,
      modelMs: stall.stall_minutes * MINUTE,
      toolMs: stall.tool_stall_minutes * MINUTE,
    },
    handover: handoverPolicy(global, project),
    checkRetries: merged.check_retries,
    maxPrompts: merged.max_prompts,
    approvalTimeoutMs: merged.approval_timeout_minutes ? merged.approval_timeout_minutes * MINUTE : null,
  };
}

function handoverPolicy(global: AutoIntervention, project: AutoIntervention): Policy['handover'] {
  const defaults = DEFAULT_INTERVENTION;
  const full = {
    ...defaults.restart_on_compaction,
    ...global.restart_on_compaction,
    ...project.restart_on_compaction,
  };
  const task = {
    ...defaults.restart_on_task_complete,
    ...global.restart_on_task_complete,
    ...project.restart_on_task_complete,
  };
  const limits = { ...defaults.handover, ...global.handover, ...project.handover };
  return {
    atCompactions: full.enabled ? full.compaction_threshold : null,
    atContextPercent: full.enabled ? full.context_percent : null,
    onTaskDone: task.enabled,
    maxWaitMs: limits.max_wait_sec * SECOND,
    timeoutMs: limits.timeout_sec * SECOND,
    longestMs: 10 * limits.timeout_sec * SECOND,
  };
}
