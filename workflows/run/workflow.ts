import { continueAsNew } from '@temporalio/workflow';
import type { RunState } from '../../protocol/records/index.js';
import type { RunHandle } from '../../protocol/workflows/index.js';
import { refusalOf } from '../activities.js';
import { fenceOf } from '../fence.js';
import { FRESH_COUNTERS, observe } from '../counters.js';
import { historyIsLong } from '../history.js';
import { Inbox } from '../inbox.js';
import { showDetails, showState } from '../visibility.js';
import { decide } from './decide.js';
import { type Memory, Steps } from './steps.js';

/** Takes a run from its goal to its outcome: read the view, decide, take one step, and again. */
export async function run(
  handle: RunHandle,
  memory: Memory = { counters: FRESH_COUNTERS, children: 0 },
): Promise<RunState> {
  const inbox = new Inbox(handle);

  do {
    const view = await inbox.read();
    showState(view);
    memory.counters = observe(memory.counters, view);

    const step = decide(view, memory.counters);
    if (step.kind === 'end') {
      showDetails(`The run is ${view.state}.`);
      return view.state;
    }
    const steps = new Steps(inbox, memory, fenceOf(handle, view), view);
    await steps.take(step).catch((error: unknown) => steps.onRefusal(refusalOf(error)));
  } while (!historyIsLong());

  return continueAsNew<typeof run>(handle, memory);
}
