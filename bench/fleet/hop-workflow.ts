import { condition, defineSignal, proxyActivities, setHandler } from '@temporalio/workflow';

const activities = proxyActivities<{ arrive(): Promise<void> }>({ startToCloseTimeout: '10s' });

/** The least that Temporal can do for an `inject`: one activity for each signal. */
export async function hop(): Promise<void> {
  let owed = 0;
  setHandler(defineSignal('go'), () => {
    owed++;
  });
  for (; ; owed--) {
    await condition(() => owed > 0);
    await activities.arrive();
  }
}
