import * as z from 'zod';
import { HalError } from '../../../protocol/errors.js';
import { alertCleared, nodeResynced } from '../../../protocol/events/index.js';
import { shortCommit } from '../../../protocol/format.js';
import type { Node } from '../../../protocol/records/index.js';
import { resyncNode } from '../../../protocol/requests/index.js';
import type { WorkflowHandle } from '../../../protocol/temporal/index.js';
import { sentence, shorten } from '../../../protocol/text.js';
import { type Capability, column, on, onEvent, type Restore } from '../../core/index.js';
import { nodeConnected, nodeRemoved, nodeUpdated } from '../../nodes/index.js';
import { HALT, RESTORE_HOLD, runPlaced, type RunServices } from '../../runs/index.js';
import { awaitingReports, liftHolds, reconcile } from './reconcile.js';

const MIGRATIONS = [
  `CREATE TABLE last_restore (backup_at TEXT NOT NULL, fresh INTEGER NOT NULL);
   CREATE TABLE restore_reports (node_id TEXT PRIMARY KEY);`,
  // A node that has not reported gets a workflow when it connects.
  "DELETE FROM outbox WHERE kind = 'restore.report';",
];

const RESTORE_COLUMNS = { backupAt: column.text, fresh: column.number };
const REPORT_COLUMNS = { nodeId: column.text };

const WORKFLOW = 'restore';
const LOST_RUNS_ALERT = 'restore/';
const REFUSED_ALERT = 'restore_refused/';

type Report = z.infer<typeof resyncNode.result>;

/** After a restore, each node reports once what has happened since the backup. Runs are held until then. */
export function resyncAfterRestore(deps: RunServices): Capability {
  const { store, registry, alerts, nodes, runs, audit, hub, events } = deps;
  store.migrate('restore', MIGRATIONS);
  const lastRestore = store.table('lastRestore', RESTORE_COLUMNS);
  const reports = store.table('restoreReports', REPORT_COLUMNS);
  registry.declare({
    type: WORKFLOW,
    isTransient: true,
    describe({ nodeId }) {
      const node = nodes.nameOf(nodeId ?? '');
      return { input: { node }, summary: `Catch up with ${node} after a restore`, attributes: { node } };
    },
  });

  /** Undefined if the node has reported, or there has been no restore. */
  function unreportedRestore(nodeId: string): Restore | undefined {
    return reports.has({ nodeId }) ? undefined : lastRestore.find({});
  }

  function restored(restore: Restore): void {
    lastRestore.delete({});
    reports.delete({});
    lastRestore.insert(restore);

    audit.record({ name: 'unknown', surface: 'file' }, 'restore', { backupAt: restore.backupAt });
    for (const run of runs.table.live())
      runs.lifecycle.change(run.id, {
        set: { epoch: Math.max(run.epoch, restore.fresh) },
        holds: { [RESTORE_HOLD]: awaitingReports(run) },
      });
  }

  async function resync(handle: WorkflowHandle): Promise<string[]> {
    const nodeId = registry.current(handle)?.nodeId;
    if (!nodeId) return [];
    const restore = nodes.isRemoved(nodeId) ? undefined : unreportedRestore(nodeId);
    if (!restore) {
      alerts.clear(REFUSED_ALERT + nodeId);
      registry.close(handle.key);
      return [];
    }

    const { backupAt, fresh } = restore;
    const spare = runs.table
      .liveOnNode(nodeId)
      .flatMap(({ id }) => (runs.holds.find(id, RESTORE_HOLD) ? [] : id));
    const args = { lostMs: Date.now() - Date.parse(backupAt), spare, label: `restore-${fresh}` };
    const report = await hub
      .request(nodeId, resyncNode, `restore/${fresh}`, args)
      .catch((thrown: unknown) => {
        const error = HalError.from(thrown);
        const message = `Node ${nodes.nameOf(nodeId)} cannot tell what has happened since the backup. ${error.message}`;
        if (!error.isTemporary) alerts.raise(REFUSED_ALERT + nodeId, { message, hint: error.hint });
        throw error;
      });
    alerts.clear(REFUSED_ALERT + nodeId);

    store.transaction(() => {
      const node = nodes.get(nodeId);
      if (!node || !reports.insert({ nodeId }, 'ignore')) return;
      applyReport(node, report, fresh);
      releaseRuns();
      registry.close(handle.key);
    });
    return report.runs.map(({ runId }) => runId);
  }

  function applyReport(node: Node, { runs: reported, ...totals }: Report, fresh: number): void {
    reconcile(deps, node, reported, fresh);

    const unknown = reported.filter(({ runId, project }) => project !== null && !runs.table.find(runId));
    events.record(nodeResynced, { node }, { ...totals, unknownRuns: unknown.map(({ runId }) => runId) });
    if (unknown.length === 0 || !alerts.isRaised(HALT)) return;

    const named = unknown.map(
      ({ runId, project, commit }) =>
        `${runId} of ${project}${commit ? `, done at ${shortCommit(commit)}` : ''}`,
    );
    alerts.raise(LOST_RUNS_ALERT + node.id, {
      message: sentence(
        `Node ${node.name} had runs that the backup lacks: ${shorten(named.join('; '), 600)}`,
      ),
      hint: 'Their work is under refs/hal/runs/ there. After `release`, dependent projects and the tasks of plans among them run again.',
    });
  }

  function releaseRuns(): void {
    const restore = lastRestore.find({});
    if (restore) liftHolds(deps, (nodeId) => !unreportedRestore(nodeId), restore.fresh);
  }

  return {
    restored,
    activities: { resyncNode: resync },
    projections: [
      // Whoever releases the halt has seen the alerts about lost runs.
      onEvent(alertCleared, (_event, { cause }) => {
        if (cause === HALT) alerts.clearOthers(LOST_RUNS_ALERT);
      }),
    ],
    hookHandlers: [
      on(nodeConnected, (nodeId) => {
        if (!unreportedRestore(nodeId) || registry.openKeyOf(WORKFLOW, nodeId) !== undefined) return;
        store.transaction(() => registry.launch(WORKFLOW, { label: nodes.nameOf(nodeId), nodeId }));
      }),
      on(nodeUpdated, ({ status }) => status === 'offline' && releaseRuns()),
      on(nodeRemoved, () => releaseRuns()),
      on(runPlaced, ({ id }) => runs.holds.find(id, RESTORE_HOLD) && store.beforeCommit(releaseRuns)),
    ],
  };
}
