import * as z from 'zod';
import type { Logger } from '../../../platform/log.js';
import { messageOf } from '../../../protocol/errors.js';
import { alertCleared, nodeResynced } from '../../../protocol/events/index.js';
import { shortCommit } from '../../../protocol/format.js';
import type { Node } from '../../../protocol/records/index.js';
import { resyncNode } from '../../../protocol/requests/index.js';
import { sentence, shorten } from '../../../protocol/text.js';
import {
  type Alerts,
  type Audit,
  type Capability,
  type HookHandler,
  on,
  onEvent,
  type Outbox,
  type Projection,
  type Restore,
  type Store,
} from '../../core/index.js';
import { type Hub, nodeConnected, nodeRemoved, nodeUpdated } from '../../nodes/index.js';
import { HALT, RESTORE_HOLD, runPlaced } from '../../runs/index.js';
import { awaitingReports, liftHolds, reconcile, type ReconcileDeps } from './reconcile.js';

const MIGRATIONS = [
  `CREATE TABLE last_restore (backup_at TEXT NOT NULL, fresh INTEGER NOT NULL);
   CREATE TABLE restore_reports (node_id TEXT PRIMARY KEY);`,
];

const LAST_RESTORE = 'SELECT backup_at AS backupAt, fresh FROM last_restore';
const LOST_RUNS_ALERT = 'restore/';

export interface CatchUpDeps extends ReconcileDeps {
  store: Store;
  outbox: Outbox;
  alerts: Alerts;
  hub: Hub;
  audit: Audit;
  log: Logger;
}

type Report = z.infer<typeof resyncNode.result>;

/** After a restore, each node says once what has happened since the backup. Runs are held until then. */
export class CatchUp implements Capability {
  readonly projections: Projection[];
  readonly hookHandlers: HookHandler[];

  constructor(private readonly deps: CatchUpDeps) {
    const { store, outbox, alerts, runs, log } = deps;
    store.migrate('restore', MIGRATIONS);

    const order = outbox.kind('restore.report', z.string(), (nodeId) =>
      this.ask(nodeId).catch((error: unknown) => {
        log.warn({ nodeId }, `A node has not reported after the restore: ${messageOf(error)}`);
        throw error;
      }),
    );

    this.projections = [
      // Whoever releases the fleet has seen them.
      onEvent(alertCleared, (_event, { cause }) => {
        if (cause === HALT) alerts.clearOthers(LOST_RUNS_ALERT);
      }),
    ];
    this.hookHandlers = [
      on(nodeConnected, (nodeId) => {
        if (this.owedBy(nodeId)) order(nodeId, { destination: `restore/${nodeId}`, coalesce: true });
      }),
      on(nodeUpdated, ({ status }) => status === 'offline' && this.liftHolds()),
      on(nodeRemoved, () => this.liftHolds()),
      on(runPlaced, ({ id }) => runs.table.holdOf(id, RESTORE_HOLD) && store.beforeCommit(this.liftHolds)),
    ];
  }

  restored(restore: Restore): void {
    const { store, audit, runs } = this.deps;
    store.statement('DELETE FROM last_restore').run();
    store.statement('DELETE FROM restore_reports').run();
    store.statement('INSERT INTO last_restore VALUES (@backupAt, @fresh)').run(restore);

    audit.record({ name: 'unknown', surface: 'file' }, 'restore', { backupAt: restore.backupAt });
    for (const run of runs.table.live())
      runs.lifecycle.change(run.id, {
        set: { epoch: Math.max(run.epoch, restore.fresh) },
        holds: { [RESTORE_HOLD]: awaitingReports(run) },
      });
  }

  private async ask(nodeId: string): Promise<void> {
    const { store, hub, nodes, runs } = this.deps;
    const restore = this.owedBy(nodeId);
    if (!restore || !hub.isConnected(nodeId)) return;

    const { backupAt, fresh } = restore;
    const spare = runs.table
      .liveOnNode(nodeId)
      .flatMap(({ id }) => (runs.table.holdOf(id, RESTORE_HOLD) ? [] : id));
    const args = { lostMs: Date.now() - Date.parse(backupAt), spare, label: `restore-${fresh}` };
    const report =
      nodes.understands(nodeId, resyncNode.name) &&
      (await hub.request(nodeId, resyncNode, `restore/${fresh}`, args));

    store.transaction(() => {
      const node = nodes.get(nodeId);
      if (node && report) this.takeIn(node, report, fresh);
      store.statement('INSERT INTO restore_reports VALUES (?)').run(nodeId);
      this.liftHolds();
    });
  }

  private takeIn(node: Node, { runs: reported, ...totals }: Report, fresh: number): void {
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
    const restore = this.deps.store.statement<Restore>(LAST_RESTORE).get();
    if (restore) liftHolds(this.deps, (nodeId) => !this.owedBy(nodeId), restore.fresh);
  };

  /** Undefined if the node has reported, or there has been no restore. */
  private owedBy(nodeId: string): Restore | undefined {
    const select = `${LAST_RESTORE} WHERE NOT EXISTS (SELECT 1 FROM restore_reports WHERE node_id = ?)`;
    return this.deps.store.statement<Restore>(select).get(nodeId);
  }
}
