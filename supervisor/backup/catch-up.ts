import { z } from 'zod';
import type { Logger } from '../../platform/log.js';
import { messageOf } from '../../protocol/errors.js';
import { nodeReported } from '../../protocol/events/index.js';
import { reportAnew } from '../../protocol/requests.js';
import type { Capability, Restore } from '../capability.js';
import type { Audit } from '../commands/index.js';
import type { Hub } from '../hub/index.js';
import type { Outbox } from '../outbox/index.js';
import type { Store } from '../store/index.js';
import { awaitingReport, reconcile, type ReconcileParts, RESTORE_HOLD } from './reconcile.js';

const MIGRATIONS = [
  `CREATE TABLE last_restore (backup_at TEXT NOT NULL, fresh INTEGER NOT NULL);
   CREATE TABLE restore_reports (node_id TEXT PRIMARY KEY);`,
];

export interface CatchUpNeeds extends ReconcileParts {
  store: Store;
  outbox: Outbox;
  hub: Hub;
  audit: Audit;
  log: Logger;
}

/** After a restore, each node says once what has happened since the backup. Its runs are held until it has. */
export function createCatchUp(needs: CatchUpNeeds): Capability {
  const { store, events, outbox, hub, audit, nodes, runs, log } = needs;
  const { table, lifecycle } = runs;
  store.migrate('restore', MIGRATIONS);

  /** Undefined if the node has reported, or there has been no restore. */
  function owedBy(nodeId: string): Restore | undefined {
    const select = `SELECT backup_at AS backupAt, fresh FROM last_restore
      WHERE NOT EXISTS (SELECT 1 FROM restore_reports WHERE node_id = ?)`;
    return store.statement<Restore>(select).get(nodeId);
  }

  async function takeReport(nodeId: string, { backupAt, fresh }: Restore): Promise<void> {
    const spare = table.liveOnNode(nodeId).flatMap(({ id }) => (table.holdOf(id, RESTORE_HOLD) ? [] : id));
    const args = { lostMs: Date.now() - Date.parse(backupAt), spare, label: `restore-${fresh}` };
    const report = nodes.understands(nodeId, reportAnew.name)
      ? await hub.request(nodeId, reportAnew, `restore/${fresh}`, args)
      : undefined;

    store.transaction(() => {
      store.statement('INSERT INTO restore_reports VALUES (?)').run(nodeId);
      const unknownRuns = reconcile(needs, nodeId, report?.runs ?? [], fresh);
      if (report) {
        const { runs: _, ...totals } = report;
        events.record(nodeReported, { node: nodes.get(nodeId) }, { ...totals, unknownRuns });
      }
    });
  }

  const order = outbox.kind('restore.report', z.string(), async (nodeId) => {
    const restore = owedBy(nodeId);
    if (!restore || !hub.isConnected(nodeId)) return;
    await takeReport(nodeId, restore).catch((error: unknown) => {
      log.warn({ nodeId }, `A node has not reported after the restore: ${messageOf(error)}`);
      throw error;
    });
  });

  hub.changes.on('connected', (nodeId) => {
    if (owedBy(nodeId)) order(nodeId, { destination: `restore/${nodeId}`, coalesce: true });
  });
  lifecycle.changes.on('placed', ({ id, node_id }) => {
    if (table.holdOf(id, RESTORE_HOLD) && !owedBy(node_id)) table.setHold(id, RESTORE_HOLD, null);
  });

  function restored(restore: Restore): void {
    const { backupAt, fresh } = restore;
    store.statement('DELETE FROM last_restore').run();
    store.statement('DELETE FROM restore_reports').run();
    store.statement('INSERT INTO last_restore VALUES (@backupAt, @fresh)').run(restore);

    audit.record({ name: 'unknown', surface: 'file' }, 'restore', { backupAt });
    for (const run of table.live()) {
      const hold = awaitingReport(
        run,
        `Node ${nodes.get(run.node_id)?.name} has yet to say what has happened since the backup.`,
      );
      lifecycle.change(run.id, {
        set: { epoch: Math.max(run.epoch, fresh) },
        holds: { [RESTORE_HOLD]: hold },
      });
    }
  }

  return { restored };
}
