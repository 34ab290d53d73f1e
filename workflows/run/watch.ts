import { awaitInterrupt } from '../end-turn.js';
import { showDetails } from '../visibility.js';
import { askPerson, type Memory, type RunContext } from './context.js';
import { judgeSilence } from './stall.js';

/** After these a turn has only just begun. */
const PROMPTING: Memory['lastStep'][] = ['start', 'deliver', 'check', 'recover', 'handover'];

/** Looks once at a busy session, and waits for a signal or for the next look. */
export async function watchTurn(context: RunContext): Promise<void> {
  const { mailbox, view, fence, memory } = context;
  const { policy } = view;
  showDetails('The session is at work.');
  const { busy } = PROMPTING.includes(memory.lastStep)
    ? { busy: null }
    : await mailbox.step('Ask the node for signs of life', (steps) => steps.inspectSession(fence));

  const watch = judgeSilence(busy ?? { quietMs: 0, toolRunning: false }, policy);
  if ('lookAgainInMs' in watch) {
    await mailbox.wait({ milliseconds: watch.lookAgainInMs, summary: 'Let the session work' });
    return;
  }

  if (!policy.stall.enabled) {
    const detail = `${watch.stall.message} interrupt_on_stall is off: \`restart\` it, or \`pause\` and \`resume\` it.`;
    return askPerson(context, { state: 'waiting', reason: 'no_progress', detail });
  }
  const title = 'Interrupt the stalled turn';
  await mailbox.step(title, (steps) =>
    steps.interruptSession(fence, { afterTool: false, error: watch.stall }),
  );
  await awaitInterrupt(mailbox, fence);
}
