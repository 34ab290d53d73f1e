import { afterPrompt } from '../counters.js';
import { type RunContext, waitFor } from './context.js';

/** Gives whether it is ready. If not, the run is read again when its setup command has ended. */
export async function prepareWorkspace(context: RunContext): Promise<boolean> {
  const { mailbox, view, fence } = context;
  const title = `Prepare the workspace on ${view.node}`;
  const { needsSetup } = await mailbox.step(title, (steps) => steps.beginRun(fence));
  if (!needsSetup || (await mailbox.step('Set up the worktree', (steps) => steps.runSetup(fence))))
    return true;
  await waitFor(context, 'Waiting for the setup command.');
  return false;
}

/** Also after a move, which has taken the run's last session from it. */
export async function startSession({ mailbox, view, fence, memory }: RunContext): Promise<void> {
  const number = (view.session?.number ?? 0) + 1;
  await mailbox.step(`Start session ${number} with the goal`, (steps) => steps.startSession(fence, number));
  memory.counters = afterPrompt(memory.counters);
}
