// The queue of updates that the bot reads by long polling.
import { parsed, sleep } from '../server.js';
import { apiError } from './errors.js';

export function createUpdates() {
  let pendingUpdates = [];
  let allowedUpdates = [];
  let currentPoll;
  let lastUpdateId = 0;

  /** Updates stay queued until a later call confirms them with a higher offset. A newer call evicts a waiting one. */
  async function getUpdates(body, request) {
    currentPoll = request;
    allowedUpdates = parsed(body.allowed_updates) ?? allowedUpdates;
    pendingUpdates = pendingUpdates.filter((update) => update.update_id >= Number(body.offset ?? 0));
    const deadline = Date.now() + Number(body.timeout ?? 0) * 1000;
    while (pendingUpdates.length === 0 && Date.now() < deadline && !request.gone) {
      await sleep(10);
      if (currentPoll !== request && !request.gone)
        throw apiError(409, 'Conflict: terminated by other getUpdates request');
    }
    return pendingUpdates.slice(0, Number(body.limit ?? 100));
  }

  function pushUpdate(kind, payload) {
    if (allowedUpdates.length > 0 && !allowedUpdates.includes(kind)) return;
    pendingUpdates.push({ update_id: ++lastUpdateId, [kind]: structuredClone(payload) });
  }

  function dropPending() {
    pendingUpdates = [];
  }

  return { getUpdates, pushUpdate, dropPending, isPolled: () => currentPoll && !currentPoll.gone };
}
