import * as z from 'zod';
import { type Alerts, type Capability, on, type Outbox, type Store } from '../../core/index.js';
import { runEnded, runSignalled, viewRead } from '../hooks.js';

const MIGRATIONS = ['CREATE TABLE unread_news (run_id TEXT PRIMARY KEY, version INTEGER NOT NULL);'];

/** Longer than any activity may take. */
const PATIENCE_MS = 15 * 60 * 1000;

/** Raises an alert for a run whose workflow has stopped reading its view, as after a bug in its code. */
export function alertOnStuckWorkflows(
  { store, outbox, alerts }: { store: Store; outbox: Outbox; alerts: Alerts },
  patienceMs: number = PATIENCE_MS,
): Capability {
  store.migrate('sweep', MIGRATIONS);
  const Unread = z.object({ runId: z.string(), project: z.string().optional(), version: z.number() });

  const postLook = outbox.timer('run.sweep', Unread, ({ runId, project, version }) => {
    if (
      !store
        .statement<object>('SELECT 1 FROM unread_news WHERE run_id = ? AND version = ?')
        .get(runId, version)
    )
      return;
    alerts.raise(
      `workflow/${runId}`,
      {
        message: `The workflow of run ${runId} has stopped reading its news, so nothing supervises that run.`,
        hint: `\`halctl status ${runId}\` links to it in the Temporal UI, which shows why. \`kill\` still works.`,
      },
      { project },
    );
  });

  function markRead(runId: string, version: number): void {
    const { changes: read } = store
      .statement('DELETE FROM unread_news WHERE run_id = ? AND version <= ?')
      .run(runId, version);
    if (read > 0) alerts.clear(`workflow/${runId}`);
  }

  return {
    hookHandlers: [
      on(runSignalled, ({ id: runId, project, ended_at }, { version }) => {
        if (ended_at !== null) return;
        // The oldest unread news counts, or a chatty session would put the look off for ever.
        if (
          store.statement('INSERT OR IGNORE INTO unread_news VALUES (?, ?)').run(runId, version).changes === 0
        )
          return;
        postLook(
          { runId, project, version },
          { destination: `sweep/${runId}`, coalesce: true, notBefore: new Date(Date.now() + patienceMs) },
        );
      }),
      on(viewRead, markRead),
      on(runEnded, ({ id, version }) => markRead(id, version)),
    ],
  };
}
