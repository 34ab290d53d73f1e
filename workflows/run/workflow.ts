import { continueAsNew } from '@temporalio/workflow';
import { historyIsLong } from '../history.js';
import { Mailbox } from '../mailbox.js';
import { refusalOf } from '../steps.js';
import {
  FRESH_MEMORY,
  type Memory,
  observeRun,
  type RunContext,
  type RunInput,
  type RunResult,
  waitFor,
} from './context.js';
import { decide, type Step } from './decide.js';
import { passGates } from './gates.js';
import { onRefusal } from './refusal.js';
import { recordResult, resultOf, runChecks } from './result.js';
import { work } from './work.js';
import { prepareWorkspace, startSession } from './workspace.js';

/**
 * A run's whole life:
 *
 *   gates ─► workspace ─► work ─► checks ─► result
 *                          ▲ recover, │
 *                          │ handover │
 *                          └ feedback ┘
 *
 * A person or a node can change anything at any time, so each stage is chosen from a fresh view of the run.
 */
export async function run(input: RunInput, memory: Memory = FRESH_MEMORY): Promise<RunResult> {
  const mailbox = new Mailbox();
  do {
    const context = await observeRun(mailbox, input, memory);
    const next = decide(context.view, context.memory.counters);
    if (next.kind === 'end') return resultOf(context);

    await advance(context, next).catch((error: unknown) => onRefusal(context, refusalOf(error)));
    memory = { ...context.memory, lastStep: next.kind };
  } while (!historyIsLong());
  return continueAsNew<typeof run>(input, memory);
}

async function advance(context: RunContext, next: Exclude<Step, { kind: 'end' }>): Promise<void> {
  switch (next.kind) {
    case 'wait':
      return waitFor(context, next.why);
    case 'gates':
      return passGates(context, next.gates);
    case 'start':
      if (await prepareWorkspace(context)) await startSession(context);
      return;
    case 'check': {
      const outcome = await runChecks(context);
      if (outcome.status === 'passed') await recordResult(context, outcome.summary);
      return;
    }
    default:
      return work(context, next);
  }
}
