import { pause } from '../platform/waiting.js';
import { manualRequired } from '../protocol/events/index.js';
import type { Event, Run } from '../protocol/records/index.js';
import type { Api } from './api.js';
import type { Narrator } from './narrator.js';
import type { Scene } from './scenes/index.js';

const POLL_MS = 100;

/** A scene takes seconds. This is for one that has gone wrong. */
const SCENE_LIMIT_MS = 120_000;

/** Starts the top of the graph and tells each scene. Gives the runs that there were, as they stood at the end. */
export async function tour(
  scenes: Scene[],
  api: Api,
  narrator: Narrator,
  stopping: AbortSignal,
): Promise<Run[]> {
  for (const { project, dependsOn } of scenes) if (dependsOn.length === 0) await api.start(project);

  const runs: Run[] = [];
  for (const scene of scenes) {
    const mayStart = scene.dependsOn.every((parent) =>
      runs.some((run) => run.project === parent && run.state === 'done'),
    );
    const run = mayStart ? await follow(scene, api, narrator, stopping) : undefined;
    if (run) runs.push(run);
  }
  return runs;
}

async function approveInstall({ type, data }: Event, api: Api): Promise<void> {
  if (type !== manualRequired.type) return;
  const { approvalId } = manualRequired.data.parse(data);
  if (approvalId !== null) await api.approve(approvalId);
}

async function follow(
  scene: Scene,
  api: Api,
  narrator: Narrator,
  stopping: AbortSignal,
): Promise<Run | undefined> {
  const deadline = performance.now() + SCENE_LIMIT_MS;
  let tell: ((event: Event) => void) | undefined;
  let lastEventId = 0;

  for (;;) {
    stopping.throwIfAborted();
    // These are read first, so that the events include those that led to them.
    const state = await api.stateOf(scene.project);
    const run = await api.latestRunOf(scene.project);

    if (run) {
      tell ??= narrator.open(scene, run.node);
      for (const event of await api.eventsAfter(scene.project, lastEventId)) {
        tell(event);
        lastEventId = event.id;
        await approveInstall(event, api);
      }
    }
    if (state === 'current' || state === 'held' || run?.state === 'waiting' || performance.now() > deadline)
      return run;
    await pause(POLL_MS, stopping);
  }
}
