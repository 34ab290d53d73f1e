import { haltCommand, pauseCommand, releaseCommand } from '../../../protocol/commands/index.js';
import { pauseRun, requestKey } from '../../../protocol/requests/index.js';
import type { Hold } from '../../../protocol/temporal/index.js';
import { type Capability, EVERY_TEAM, handle, on } from '../../core/index.js';
import type { NodeServices } from '../../nodes/index.js';
import { PARENT_PAUSE_HOLD, PAUSE_HOLD } from '../holds.js';
import { runAdmitted, runToldToGoOn } from '../hooks.js';
import type { StoredRun } from '../run.js';
import type { Runs } from '../runs.js';

/** The source of a halt's holds, and the cause of its alert. That alert is the record that the fleet is halted. */
export const HALT = 'halt';

function haltHold({ sessionId }: StoredRun): Hold {
  return {
    state: sessionId === null ? null : 'paused',
    reason: 'halted',
    detail: 'The fleet is halted. `release` lets it go on.',
  };
}

function inheritedPause({ parentId }: StoredRun): Hold {
  return {
    state: 'paused',
    reason: 'requested',
    detail: `Its parent, run ${parentId}, is paused. It goes on with it.`,
  };
}

export interface Brakes extends Capability {
  /** Holds a run and interrupts its turn. Call inside a transaction. */
  brake(run: StoredRun, source: string, hold: Hold): void;
}

/** `pause` and `halt`. They go straight to the nodes, and raise the epoch, so that no slow workflow undoes them. */
export function createBrakes(deps: NodeServices & { runs: Runs }): Brakes {
  const { alerts, hub, posted } = deps;
  const { table, holds, lifecycle, lookup } = deps.runs;

  function brake(run: StoredRun, source: string, hold: Hold, by?: string): void {
    const epoch = run.epoch + 1;
    lifecycle.change(run.id, {
      set: { epoch, backoff: null },
      holds: { [source]: hold },
      signal: by ? 'pause' : 'held',
      by,
    });
    posted.post({ nodeId: run.nodeId, runId: run.id }, pauseRun, `pause/${epoch}`, { runId: run.id, epoch });
  }

  function haltAll(message: string): void {
    alerts.raise(HALT, { message, hint: '`halctl release` lets it go on.' }, { teams: EVERY_TEAM });
    for (const run of table.live()) brake(run, HALT, haltHold(run));
  }

  function isPaused(runId: string): boolean {
    return [PAUSE_HOLD, PARENT_PAUSE_HOLD].some((source) => holds.find(runId, source));
  }

  function pauseBelow(runId: string): void {
    for (const child of table.liveChildrenOf(runId)) {
      if (!isPaused(child.id)) brake(child, PARENT_PAUSE_HOLD, inheritedPause(child));
      pauseBelow(child.id);
    }
  }

  /** One that a person paused by itself stays so. */
  function unpauseBelow(runId: string): void {
    for (const child of table.liveChildrenOf(runId)) {
      if (!holds.find(child.id, PARENT_PAUSE_HOLD)) continue;
      lifecycle.change(child.id, { holds: { [PARENT_PAUSE_HOLD]: null }, signal: 'released' });
      unpauseBelow(child.id);
    }
  }

  /** The epoch stays, as the supervisor could not keep a new one. */
  async function interruptUnrecorded({ id, nodeId, epoch }: StoredRun): Promise<void> {
    await hub.request(nodeId, pauseRun, requestKey(id, `pause/unrecorded/${Date.now()}`), {
      runId: id,
      epoch,
    });
  }

  const pause = handle(
    pauseCommand,
    ({ target }, actor) => {
      const run = lookup.liveRun(target, actor);
      const detail = `Paused by ${actor.name}. Let it go on with \`resume\` or \`inject\`.`;
      brake(run, PAUSE_HOLD, { state: 'paused', reason: 'requested', detail }, actor.name);
      lifecycle.change(run.id, { holds: { [PARENT_PAUSE_HOLD]: null } });
      pauseBelow(run.id);
      return lookup.recordOf(run.id);
    },
    {
      async unrecorded({ target }, actor) {
        const run = lookup.liveRun(target, actor);
        await Promise.all([
          interruptUnrecorded(run),
          Promise.allSettled(table.liveBelow(run.id).map(interruptUnrecorded)),
        ]);
      },
    },
  );

  const halt = handle(
    haltCommand,
    (_args, actor) => {
      haltAll(`The fleet was halted by ${actor.name}.`);
      return { halted: true, runs: table.live().map(({ id }) => lookup.recordOf(id)) };
    },
    { unrecorded: () => Promise.allSettled(table.live().map(interruptUnrecorded)).then(() => {}) },
  );

  const release = handle(releaseCommand, () => {
    alerts.clear(HALT);
    for (const { id } of table.live()) lifecycle.change(id, { holds: { [HALT]: null }, signal: 'released' });
    return { halted: false, runs: table.live().map(({ id }) => lookup.recordOf(id)) };
  });

  return {
    hookHandlers: [
      on(runAdmitted, (run) => {
        if (alerts.isRaised(HALT)) lifecycle.change(run.id, { holds: { [HALT]: haltHold(run) } });
        if (run.parentId !== null && isPaused(run.parentId))
          lifecycle.change(run.id, { holds: { [PARENT_PAUSE_HOLD]: inheritedPause(run) } });
      }),
      on(runToldToGoOn, ({ id }) => unpauseBelow(id)),
    ],

    brake,
    commands: [pause, halt, release],
    restored: ({ backupAt }) =>
      haltAll(`The fleet is halted, as the supervisor was restored from the backup of ${backupAt}.`),
  };
}
