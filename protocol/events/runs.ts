import * as z from 'zod';
import { shortCommit } from '../format.js';
import { Duty, RunState, doneLabelOf } from '../records/index.js';
import { GateOutcome } from '../records/gates.js';
import { defineEvent } from './definition.js';

/** The parent run that receives the outcome in place of a person. */
const returnsTo = z.string().optional();

const StateChange = z.object({
  state: RunState,
  reason: z.string().nullable(),
  detail: z.string().nullable(),
  returnsTo,
});

function describeChange({ reason, detail }: z.infer<typeof StateChange>): string {
  return [reason, detail].filter(Boolean).join(': ');
}

export const runStarted = defineEvent({
  type: 'run.started',
  meaning: 'A run was admitted.',
  data: z.object({ goal: z.string().nullable(), by: z.string(), returnsTo }),
  describe: ({ goal }) => goal ?? 'continues what .context/ describes',
});

export const runDelegated = defineEvent({
  type: 'run.delegated',
  meaning: 'A run was started below this one.',
  data: z.object({ childId: z.string(), role: z.string().nullable(), duty: Duty, node: z.string() }),
  describe: ({ childId, role, duty, node }) =>
    `${childId}: ${role} on ${node}${duty === 'delegate' ? '' : ` (${duty})`}`,
});

export const runSnapshot = defineEvent({
  type: 'run.snapshot',
  meaning: "A snapshot of a run's files was taken. `dirty` is true if a run found uncommitted changes.",
  data: z.object({ ref: z.string(), dirty: z.boolean() }),
  describe: ({ ref, dirty }) => (dirty ? `uncommitted changes are kept in ${ref}` : ref),
});

export const runCautioned = defineEvent({
  type: 'run.cautioned',
  meaning: "A node put a person's files back, or left a file out of a snapshot.",
  data: z.object({ caution: z.string() }),
  describe: ({ caution }) => caution,
});

export const checkoutChanged = defineEvent({
  type: 'run.checkoutChanged',
  meaning: "A run's directory is gone or on another branch. `problem` is null when it is as before again.",
  data: z.object({ problem: z.string().nullable() }),
  describe: ({ problem }) => problem ?? 'the checkout is as before',
});

export const runResumed = defineEvent({
  type: 'run.resumed',
  meaning: 'Hal prompted a session to go on. `cause` is `requested` if a person asked for it.',
  data: z.object({ cause: z.string() }),
  describe: ({ cause }) => cause,
});

export const runHandover = defineEvent({
  type: 'run.handover',
  meaning: 'A handover to a new session began.',
  data: z.object({ cause: z.string() }),
  describe: ({ cause }) => cause,
});

export const taskCompleted = defineEvent({
  type: 'task.completed',
  meaning: 'A session finished the task in CURRENT_TASK.md, and the goal is not met yet.',
  data: z.object({ task: z.string().nullable(), summary: z.string() }),
  describe: ({ task, summary }) => task ?? summary,
});

export const runInjected = defineEvent({
  type: 'run.injected',
  meaning: "A person's message reached the session.",
  data: z.object({ message: z.string(), by: z.string() }),
  describe: ({ message }) => message,
});

export const runChecked = defineEvent({
  type: 'run.checked',
  meaning: 'A check passed or failed.',
  data: z.object({ check: z.string(), passed: z.boolean(), summary: z.string(), commit: z.string() }),
  describe: ({ check, passed, summary }) => `${check} ${passed ? 'passed' : 'failed'}: ${summary}`,
});

export const gateFailed = defineEvent({
  type: 'gate.failed',
  meaning: 'A gate does not hold. `effect` is `held`, `warned`, or `forced` with who did that.',
  data: GateOutcome.extend({
    effect: GateOutcome.shape.effect.exclude(['passed']),
    by: z.string().optional(),
  }),
  describe: ({ message }) => message ?? '',
});

export const runChanged = defineEvent({
  type: 'run.changed',
  meaning: 'A run took a state or a reason that has no event of its own.',
  data: StateChange,
  describe: (change) => [change.state, describeChange(change)].filter(Boolean).join(', '),
});

export const runWaiting = defineEvent({
  type: 'run.waiting',
  meaning: 'A run needs a person.',
  data: StateChange,
  describe: describeChange,
});

export const runDone = defineEvent({
  type: 'run.done',
  meaning:
    'A run passed its checks. `reason` is `no_changes` or `checks_weakened` if that does not make it verified.',
  data: z.object({
    commit: z.string().nullable(),
    verified: z.boolean(),
    reason: z.string().nullable().default(null),
    detail: z.string().nullable().default(null),
    summary: z.string().nullable(),
    returnsTo,
  }),
  describe: (done) =>
    [`${doneLabelOf(done)} at ${shortCommit(done.commit)}`, done.detail].filter(Boolean).join('. '),
});

export const runFailed = defineEvent({
  type: 'run.failed',
  meaning: 'A run could not start, or a delegated one could not go on.',
  data: StateChange,
  describe: describeChange,
});

export const runKilled = defineEvent({
  type: 'run.killed',
  meaning: 'A run was ended before it was done.',
  data: StateChange,
  describe: describeChange,
});

export const runMoved = defineEvent({
  type: 'run.moved',
  meaning: 'A run went to another node. `commit` is the snapshot that it took along.',
  data: z.object({ from: z.string(), to: z.string(), commit: z.string().nullable() }),
  describe: ({ from, to }) => `from ${from} to ${to}`,
});

export const runModelChanged = defineEvent({
  type: 'run.modelChanged',
  meaning: 'A run has gone to `fallback_model`, or back to its own model after a usage limit.',
  data: z.object({ model: z.string(), why: z.string() }),
  describe: ({ model, why }) => `${why} It goes on with ${model}.`,
});
