import type { UsageWindowActivities } from '../../../activities/index.js';
import { sessionIdle } from '../../../protocol/events/index.js';
import { formatClock, formatTime } from '../../../protocol/format.js';
import { USAGE_LIMIT, type WorkflowHandle } from '../../../protocol/temporal/index.js';
import { sentence } from '../../../protocol/text.js';
import type { TurnError } from '../../../protocol/turns.js';
import { type Capability, newId, on, onEvent, settingsReloaded } from '../../core/index.js';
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
import { openingAfter } from './opening.js';
import { openUsageTables, providerOfModel, type UsageWindow } from './tables.js';

const WORKFLOW = 'usageWindow';
const ALERT = 'usage_limit/';
/** Limits of one provider that end this close together are taken for one, as on two nodes with one sign-in. */
const SAME_LIMIT_MS = 2 * 60_000;

/** Keeps the usage limits that runs have met. Each has a workflow that waits it out. */
export function createUsageWindows(deps: RunServices): Capability & { gate: UsageGate } {
  const { store, registry, runs, nodes, alerts, teams } = deps;
  const { windows, waits } = openUsageTables(store);
  const gate = new UsageGate({ ...deps, windows, waits });
  const nameOf = (nodeId: string): string => nodes.get(nodeId)?.name ?? nodeId;

  registry.declare({
    type: WORKFLOW,
    isTransient: true,
    describe({ key }) {
      const { nodeId, provider, modelName } = windows.get({ key });
      const node = nameOf(nodeId);
      const summary = `Wait out the usage limit of ${provider} on ${node}`;
      return { input: { node, provider, model: modelName }, summary, attributes: { node } };
    },
  });

  function close(run: StoredRun, error: TurnError): void {
    const { nodeId, harness } = run;
    const [now, modelName] = [Date.now(), run.model ?? error.model ?? null];
    const earlier =
      windows.find({ nodeId, harness, model: run.model }) ?? windows.find({ nodeId, harness, modelName });
    const isStillClosed = earlier !== undefined && earlier.opensAt > now;
    const failedOpenings = earlier ? earlier.failedOpenings + Number(!isStillClosed) : 0;
    const opening = openingAfter(error.resetsAt, failedOpenings, now);
    // A call that was under way says nothing new, unless it names a time where there was none, or a later one.
    const isNews = opening.isKnown && (!earlier?.isKnown || opening.opensAt > earlier.opensAt);
    if (isStillClosed && !isNews) return;

    const model = earlier?.model === null ? null : run.model;
    const provider = providerOfModel(modelName ?? harness);
    const twin = windows
      .all({ provider })
      .find(({ announcedFor }) => Math.abs(announcedFor - opening.opensAt) < SAME_LIMIT_MS);
    const key = earlier?.key ?? newId('w', (taken) => registry.has(taken));
    const window = { key, nodeId, harness, model, modelName, provider, failedOpenings, ...opening };
    const announcedFor = opening.isKnown ? (twin?.announcedFor ?? opening.opensAt) : 0;
    windows.insert({ ...window, announcedFor, perModel: error.perModel ?? false }, 'update');

    if (earlier) registry.signal(key, 'limitChanged');
    else registry.launch(WORKFLOW, { key, label: provider });
    if (opening.isKnown) alerts.clear(ALERT + key);
    else alerts.raise(ALERT + key, alertOf(window, error), { teams: teams.namesOf([run.project]) });
    rerouteHeld();
  }

  function alertOf(
    { provider, nodeId }: Pick<UsageWindow, 'provider' | 'nodeId'>,
    { message, resetsAt }: TurnError,
  ): { message: string; hint: string } {
    const isFarOff = resetsAt !== undefined && Date.parse(resetsAt) > Date.now() + SAME_LIMIT_MS;
    const end = isFarOff ? `is said to last until ${formatTime(resetsAt)}` : 'has no known end';
    return {
      message: sentence(`The usage limit of ${provider} on node ${nameOf(nodeId)} ${end}: ${message}`),
      hint: 'Hal tries again every 30 minutes. `resume` tries now, and `restart --model` takes a run to another model.',
    };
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
        alerts.clear(ALERT + key);
        registry.close(key);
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
      on(runToldToGoOn, ({ id }, _forcedBy, command) => {
        const window = runs.holds.find(id, USAGE_LIMIT) ? windowOf(id) : undefined;
        if (!window || command === 'inject') return;
        gate.release(id);
        if (command !== 'resume') return;
        windows.update({ key: window.key }, { opensAt: Date.now() });
        registry.signal(window.key, 'limitChanged');
      }),
      on(settingsReloaded, (changed) => changed.includes('projects') && rerouteHeld()),
      on(runEnded, ({ id }) => waits.delete({ runId: id })),
      on(
        avoidNode,
        (nodeId, project) => gate.closedOn({ nodeId, harness: harnessOf(runs.configOf(project)) }).length > 0,
      ),
      on(extendRunView, (run) => ({ leavesFallback: gate.fallbackOf(run)?.windowKey === null })),
      on(extendRunRecord, ({ id, reason }) => {
        const window = reason === USAGE_LIMIT ? windowOf(id) : undefined;
        return window ? { resumesAt: new Date(window.opensAt).toISOString() } : {};
      }),
    ],
  };
}
