import { workflowInfo } from '@temporalio/workflow';
import {
  type FencingToken,
  type Hold,
  type Reason,
  type RunView,
  STEERING_ADVICE,
  type WorkflowHandle,
} from '../../protocol/temporal/index.js';
import { type Counters, FRESH_COUNTERS, observe } from '../counters.js';
import { fenceOf } from '../fence.js';
import type { Mailbox } from '../mailbox.js';
import { readRun } from '../run-view.js';
import { step } from '../steps.js';
import { showDetails, showState, titleOfAsking } from '../visibility.js';
import type { Step } from './decide.js';

/** All but the handle is for whoever reads the history. */
export type RunInput = WorkflowHandle & { project: string; node: string; goal: string; startedBy: string };
export type RunResult = { state: RunView['state'] } & RunView['outcome'];

/** What a run's workflow remembers from step to step. It is plain JSON, so it passes through continue-as-new. */
export interface Memory {
  counters: Counters;
  /** How many children it has started. It numbers their ids. */
  children: number;
  lastStep: Step['kind'] | null;
  /** Of the next `checks`. It says how the last ones ended. */
  checksTitle: string;
}

export const FRESH_MEMORY: Memory = {
  counters: FRESH_COUNTERS,
  children: 0,
  lastStep: null,
  checksTitle: 'Check the result',
};

/** What one step works with: the view that it was decided on, and the fence that goes with that. */
export interface RunContext {
  mailbox: Mailbox;
  view: RunView;
  fence: FencingToken;
  memory: Memory;
}

export async function observeRun(
  mailbox: Mailbox,
  { key, generation }: WorkflowHandle,
  memory: Memory,
): Promise<RunContext> {
  const handle = { runId: key, generation, workflowId: workflowInfo().workflowId };
  const view = await readRun(mailbox, handle);
  showState(view);
  return {
    mailbox,
    view,
    fence: fenceOf(handle, view),
    memory: { ...memory, counters: observe(memory.counters, view) },
  };
}

export async function waitFor({ mailbox }: RunContext, why: string): Promise<void> {
  showDetails(why);
  await mailbox.wait();
}

const MODEL_TROUBLE: Reason[] = ['auth', 'quota', 'provider', 'harness'];

/** Nobody is asked about a fallback_model that fails during a usage limit: the run can wait for its own model. */
export async function askPerson({ view, fence, memory }: RunContext, hold: Hold): Promise<void> {
  if (view.limitFallback === 'using' && MODEL_TROUBLE.includes(hold.reason)) {
    const error = hold.detail.replace(STEERING_ADVICE, '').trim();
    await step(`Give up fallback_model, and wait. ${error}`).giveUpFallback(fence, error);
    memory.counters = { ...memory.counters, ladder: FRESH_COUNTERS.ladder };
    return;
  }
  await step(titleOfAsking(hold)).holdRun(fence, hold);
}
