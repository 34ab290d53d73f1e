import type { UsageWindowActivities } from '../../../activities/index.js';
import { sessionIdle } from '../../../protocol/events/index.js';
import { formatClock } from '../../../protocol/format.js';
import { USAGE_LIMIT, type WorkflowHandle } from '../../../protocol/temporal/index.js';
import type { TurnError } from '../../../protocol/turns.js';
import { type Capability, on, onEvent, settingsReloaded } from '../../core/index.js';
import {
  avoidNode,
  extendRunRecord,
  extendRunView,
  harnessOf,
  runAdmitted,
  runEnded,
  runPlaced,
  type RunServices,
  runToldToGoOn,
  type StoredRun,
} from '../../runs/index.js';
import { UsageGate } from './gate.js';
import { recordRefusal } from './refusals.js';
import { covers, openUsageTables, type UsageWindow } from './tables.js';

const WORKFLOW = 'usageWindow';

/** Keeps the usage limits that runs have met. Each has a workflow that waits it out. */
export function createUsageWindows(deps: RunServices): Capability & { gate: UsageGate } {
  const { store, registry, runs, nodes } = deps;
  const { windows, waits } = openUsageTables(store);
  const gate = new UsageGate({ ...deps, windows, waits });

  registry.declare({
    type: WORKFLOW,
    isTransient: true,
    describe({ key }) {
      const { nodeId, provider, refusedModels } = windows.get({ key });
      const node = nodes.get(nodeId)?.name ?? nodeId;
      const summary = `Wait out the usage limit of ${provider} on ${node}`;
      return {
        input: { node, provider, model: refusedModels.at(-1) ?? null },
        summary,
        attributes: { node },
      };
    },
  });

  function close(run: StoredRun, error: TurnError): void {
    const { window, isNew } = recordRefusal({ ...deps, windows, waits }, run, error);
    if (isNew) registry.launch(WORKFLOW, { key: window.key, label: window.provider });
    else registry.signal(window.key, 'limitChanged');
    if (window.isKnown) gate.clearAlerts(window.key);
    rerouteHeld();
  }

  /** A person may have bought more usage. */
  function tryNow(run: StoredRun): void {
    for (const window of gate.closedOn(run))
      if (covers(window, gate.ownModelOf(run))) {
        windows.update({ key: window.key }, { opensAt: Date.now() });
        registry.signal(window.key, 'limitChanged');
      }
  }

  /** Their times, or the models that they may use, have changed. */
  function rerouteHeld(): void {
    for (const run of runs.holds.liveRunsHeldBy(USAGE_LIMIT))
      if ((windowOf(run.id)?.opensAt ?? 0) > Date.now()) gate.route(run);
  }

  function windowOf(runId: string): UsageWindow | undefined {
    return windows.find({ key: waits.find({ runId })?.windowKey ?? '' });
  }

  function openWindow(handle: WorkflowHandle): UsageWindow | undefined {
    const window = registry.current(handle) && windows.get({ key: handle.key });
    return window && window.opensAt <= Date.now() ? window : undefined;
  }

  const activities: UsageWindowActivities = {
    async readUsageWindow(handle) {
      const { opensAt = 0, isKnown = false } = windows.find({ key: handle.key }) ?? {};
      const [now, nextRunId = null] = [Date.now(), waits.find({ windowKey: handle.key })?.runId];
      const times = { closedForMs: opensAt - now, until: formatClock(opensAt, now) };
      return { ...registry.markRead(handle), ...times, isKnown, nextRunId };
    },

    resumeAfterLimit: async (handle, runId) =>
      store.transaction(() => {
        if (openWindow(handle) && waits.has({ runId, windowKey: handle.key })) gate.release(runId);
      }),

    forgetUsageWindow: async (handle) =>
      store.transaction(() => {
        const { key } = handle;
        if (!openWindow(handle) || waits.has({ windowKey: key })) return;
        windows.delete({ key });
        gate.clearAlerts(key);
        registry.close(key);
      }),

    giveUpFallback: async (fence, fallbackError) =>
      store.transaction(() => {
        const run = runs.port.current(fence);
        const window = gate.fallbackOf(run) && windowOf(run.id);
        if (!window) return;
        waits.update({ runId: run.id }, { fallbackError });
        runs.lifecycle.change(run.id, { set: { backoff: null } });
        gate.hold(run, window);
      }),
  };

  return {
    gate,
    activities,
    projections: [
      onEvent(sessionIdle, ({ runId, node }, { turn }) => {
        if (turn?.error?.cause !== 'usage_limit') return;
        // A first turn can end before the run points at its session.
        const [run] = runs.table.live({ id: runId ?? '', nodeId: node?.id });
        // After `restart` the run's model may no longer be the session's.
        if (!run || run.handover === 'requested') return;
        close(run, turn.error);
        if (run.sessionId !== null) gate.route(run);
      }),
    ],
    hookHandlers: [
      on(runAdmitted, (run) => {
        // It has taken its model from its parent.
        const inherited = run.parentId === null ? undefined : gate.fallbackOf(runs.table.get(run.parentId));
        if (inherited?.fallback === run.model) waits.insert({ ...inherited, runId: run.id });
      }),
      on(runPlaced, ({ id }) => {
        waits.update({ runId: id }, { windowKey: null });
        runs.holds.set(id, USAGE_LIMIT, null);
      }),
      on(runToldToGoOn, (run, _forcedBy, command) => {
        if (command === 'resume' && waits.has({ runId: run.id })) tryNow(run);
        if (command === 'resume' || (command !== 'inject' && runs.holds.find(run.id, USAGE_LIMIT)))
          gate.release(run.id);
      }),
      on(settingsReloaded, (changed) => changed.includes('projects') && rerouteHeld()),
      on(runEnded, ({ id }) => waits.delete({ runId: id })),
      on(avoidNode, (nodeId, project) => {
        const config = runs.configOf(project);
        const closed = gate.closedOn({ nodeId, harness: harnessOf(config) });
        return closed.some((window) => covers(window, config.model ?? null));
      }),
      on(extendRunView, (run) => {
        const wait = gate.fallbackOf(run);
        return wait ? { limitFallback: wait.windowKey === null ? 'leaving' : 'using' } : {};
      }),
      on(extendRunRecord, (run) => {
        const window = run.endedAt === null ? windowOf(run.id) : undefined;
        if (window && run.reason === USAGE_LIMIT)
          return window.isKnown ? { resumesAt: new Date(window.opensAt).toISOString() } : {};
        const fallback = window && gate.describeFallback(run, window);
        return fallback ? { notice: [run.notice, fallback].filter(Boolean).join(' ') } : {};
      }),
    ],
  };
}
