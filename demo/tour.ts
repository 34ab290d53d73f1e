import { pause } from '../platform/waiting.js';
import { manualRequired } from '../protocol/events/index.js';
import { isFinal, type Event, type Run } from '../protocol/records.js';
import type { Api } from './api.js';
import type { Narrator } from './narrator.js';
import type { Scene } from './scenes/index.js';

const POLL_MS = 100;

/** A scene takes seconds. This is for one that has gone wrong. */
const SCENE_LIMIT_MS = 120_000;

/** Plays the scenes one after another, and gives each one's run as it stood at the end. */
export async function tour(
  scenes: Scene[],
  api: Api,
  narrator: Narrator,
  stopping: AbortSignal,
): Promise<Run[]> {
  const runs: Run[] = [];
  for (const scene of scenes) {
    const { project, goal, verify, model } = scene;
    const { id } = await api.start({ project, goal, verify, model });
    runs.push(await follow(id, api, narrator.open(scene), stopping));
  }
  return runs;
}

async function approveInstall({ type, data }: Event, api: Api): Promise<void> {
  if (type !== manualRequired.type) return;
  const { approvalId } = manualRequired.data.parse(data);
  if (approvalId !== null) await api.approve(approvalId);
}

async function follow(
  id: string,
  api: Api,
  tell: (event: Event) => void,
  stopping: AbortSignal,
): Promise<Run> {
  const deadline = performance.now() + SCENE_LIMIT_MS;
  let lastEventId = 0;

  for (;;) {
    stopping.throwIfAborted();
    // The run is read first, so that the events include the one that ended it.
    const run = await api.run(id);
    for (const event of await api.eventsAfter(run.project, lastEventId)) {
      tell(event);
      lastEventId = event.id;
      await approveInstall(event, api);
    }
    if (isFinal(run.state) || run.state === 'waiting' || performance.now() > deadline) return run;
    await pause(POLL_MS, stopping);
  }
}
