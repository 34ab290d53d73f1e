import type { FencingToken, Interrupted, Merged, MergeEnd } from '../../protocol/temporal/index.js';
import { Mailbox } from '../mailbox.js';
import { localStep } from '../steps.js';

/** Puts a task's work on its plan's branch, which only ever gets what has passed verify there. */
export async function merge({ fence }: { fence: FencingToken }): Promise<MergeEnd | Interrupted> {
  const mailbox = new Mailbox();
  const lock = await mailbox.untilSettled(
    'Take the merge lock',
    (steps) => steps.takeMergeLock(fence),
    localStep,
  );
  if (lock.status === 'interrupted') return lock;

  for (;;) {
    let state = await mailbox.untilSettled(`Merge ${lock.branch} into the task's worktree`, (steps) =>
      steps.mergeBranch(fence),
    );
    while (state.status === 'merged') {
      const merged: Merged = state;
      const commit = merged.commit.slice(0, 7);
      state = await (merged.verify === null
        ? mailbox.untilSettled(`Land ${commit} on ${lock.branch}`, (steps) => steps.landMerge(fence, merged))
        : mailbox.untilSettled(`Verify again: run ${merged.verify} on ${commit}`, (steps) =>
            steps.verifyMerge(fence, merged),
          ));
    }
    if (state.status !== 'branchMoved') return state;
  }
}
