import * as z from 'zod';
import { alertCleared, nodeResynced } from '../../../protocol/events/index.js';
import { shortCommit } from '../../../protocol/format.js';
import type { Node } from '../../../protocol/records/index.js';
import { resyncNode } from '../../../protocol/requests/index.js';
import { sentence, shorten } from '../../../protocol/text.js';
import type { WorkflowHandle } from '../../../protocol/temporal/index.js';
import {
  type Alerts,
  type Audit,
  type Capability,
  column,
  type HookHandler,
  newId,
  on,
  onEvent,
  type Projection,
  type Restore,
  type Store,
  type Table,
  type WorkflowRegistry,
} from '../../core/index.js';
import { type Hub, nodeConnected, nodeRemoved, nodeUpdated } from '../../nodes/index.js';
import { HALT, RESTORE_HOLD, runPlaced } from '../../runs/index.js';
import { awaitingReports, liftHolds, reconcile, type ReconcileDeps } from './reconcile.js';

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

export interface RestoreResyncDeps extends ReconcileDeps {
  store: Store;
  registry: WorkflowRegistry;
  alerts: Alerts;
  hub: Hub;
  audit: Audit;
}

type Report = z.infer<typeof resyncNode.result>;

/** After a restore, each node reports once what has happened since the backup. Runs are held until then. */
export class RestoreResync implements Capability {
  readonly projections: Projection[];
  readonly hookHandlers: HookHandler[];
  readonly activities = { resyncNode: (handle: WorkflowHandle): Promise<string[]> => this.resync(handle) };
  private readonly lastRestore: Table<'lastRestore', typeof RESTORE_COLUMNS>;
  private readonly reports: Table<'restoreReports', typeof REPORT_COLUMNS>;

  constructor(private readonly deps: RestoreResyncDeps) {
    const { store, registry, alerts, nodes, runs } = deps;
    store.migrate('restore', MIGRATIONS);
    this.lastRestore = store.table('lastRestore', RESTORE_COLUMNS);
    this.reports = store.table('restoreReports', REPORT_COLUMNS);
    registry.declare({
      type: WORKFLOW,
      describe(_key, payload) {
        const node = nodes.get(z.object({ nodeId: z.string() }).parse(payload).nodeId)?.name;
        return { input: { node }, summary: `Catch up with ${node} after a restore`, attributes: { node } };
      },
    });

    this.projections = [
      // Whoever releases the halt has seen the alerts about lost runs.
      onEvent(alertCleared, (_event, { cause }) => {
        if (cause === HALT) alerts.clearOthers(LOST_RUNS_ALERT);
      }),
    ];
    this.hookHandlers = [
      on(nodeConnected, (nodeId) => {
        if (!this.unreportedRestore(nodeId) || registry.openKeyOf(WORKFLOW, nodeId) !== undefined) return;
        const key = newId('s', (taken) => registry.has(taken));
        store.transaction(() =>
          registry.launch(WORKFLOW, key, { label: nodes.get(nodeId)?.name, nodeId, payload: { nodeId } }),
        );
      }),
      on(nodeUpdated, ({ status }) => status === 'offline' && this.liftHolds()),
      on(nodeRemoved, () => this.liftHolds()),
      on(runPlaced, ({ id }) => runs.holds.find(id, RESTORE_HOLD) && store.beforeCommit(this.liftHolds)),
    ];
  }

  restored(restore: Restore): void {
    const { audit, runs } = this.deps;
    this.lastRestore.delete({});
    this.reports.delete({});
    this.lastRestore.insert(restore);

    audit.record({ name: 'unknown', surface: 'file' }, 'restore', { backupAt: restore.backupAt });
    for (const run of runs.table.live())
      runs.lifecycle.change(run.id, {
        set: { epoch: Math.max(run.epoch, restore.fresh) },
        holds: { [RESTORE_HOLD]: awaitingReports(run) },
      });
  }

  private async resync(handle: WorkflowHandle): Promise<string[]> {
    const { store, registry, hub, nodes, runs } = this.deps;
    const nodeId = registry.current(handle)?.nodeId;
    if (!nodeId) return [];
    const restore = nodes.isRemoved(nodeId) ? undefined : this.unreportedRestore(nodeId);
    if (!restore) {
      registry.close(handle.key);
      return [];
    }

    const { backupAt, fresh } = restore;
    const spare = runs.table
      .liveOnNode(nodeId)
      .flatMap(({ id }) => (runs.holds.find(id, RESTORE_HOLD) ? [] : id));
    const args = { lostMs: Date.now() - Date.parse(backupAt), spare, label: `restore-${fresh}` };
    const report = await hub.request(nodeId, resyncNode, `restore/${fresh}`, args);

    store.transaction(() => {
      const node = nodes.get(nodeId);
      if (!node || !this.reports.insert({ nodeId }, 'ignore')) return;
      this.applyReport(node, report, fresh);
      this.liftHolds();
      registry.close(handle.key);
    });
    return report.runs.map(({ runId }) => runId);
  }

  private applyReport(node: Node, { runs: reported, ...totals }: Report, fresh: number): void {
    const { events, alerts, runs } = this.deps;
    reconcile(this.deps, node, reported, fresh);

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

  private readonly liftHolds = (): void => {
    const restore = this.lastRestore.find({});
    if (restore) liftHolds(this.deps, (nodeId) => !this.unreportedRestore(nodeId), restore.fresh);
  };

  /** Undefined if the node has reported, or there has been no restore. */
  private unreportedRestore(nodeId: string): Restore | undefined {
    return this.reports.has({ nodeId }) ? undefined : this.lastRestore.find({});
  }
}
