import { sessionIdle, sessionRetrying } from '../../protocol/events/index.js';
import { sentence } from '../../protocol/text.js';
import { ErrorCause } from '../../protocol/turns.js';
import type { Alerts } from '../alerts/index.js';
import type { EventLog } from '../events/index.js';
import type { Runs } from '../runs/index.js';
import type { Store } from '../store/index.js';

export { sweepDeafWorkflows } from './sweep.js';

const MIGRATIONS = [
  `CREATE TABLE error_streaks (
     run_id TEXT PRIMARY KEY REFERENCES runs (id), length INTEGER NOT NULL, cause TEXT NOT NULL, message TEXT NOT NULL);`,
];

const ALARMING_STREAK = 3;
const NAMED_PROJECTS = 5;

/** Shows errors that Hal is still dealing with: a harness's own retries, and runs whose turns keep failing. */
export function showTrouble({
  store,
  events,
  runs,
  alerts,
}: {
  store: Store;
  events: EventLog;
  runs: Runs;
  alerts: Alerts;
}): void {
  const { lifecycle } = runs;
  store.migrate('trouble', MIGRATIONS);

  /** Runs that share a cause share an alert. */
  function updateAlerts(): void {
    for (const cause of ErrorCause.unwrap().options) {
      const streaks = store
        .statement<{ project: string; message: string }>(
          'SELECT project, message FROM error_streaks JOIN runs ON id = run_id WHERE cause = ? AND length >= ?',
        )
        .all(cause, ALARMING_STREAK);
      const projects =
        streaks
          .slice(0, NAMED_PROJECTS)
          .map(({ project }) => project)
          .join(', ') + (streaks.length > NAMED_PROJECTS ? ' and more' : '');

      if (!streaks[0]) alerts.clear(`errors/${cause}`);
      else
        alerts.raise(`errors/${cause}`, {
          message: sentence(`Turns keep failing on ${projects} (${cause}): ${streaks[0].message}`),
          hint: 'See `halctl logs --type session.error`.',
        });
    }
  }

  function endStreak(runId: string): void {
    if (store.statement('DELETE FROM error_streaks WHERE run_id = ?').run(runId).changes > 0) updateAlerts();
  }

  events.on(sessionIdle, (event, { turn }) => {
    const run = turn && lifecycle.runOf(event);
    if (!run || (turn.interruptedBy && !turn.error)) return;
    if (!turn.error) return endStreak(run.id);

    store
      .statement(
        `INSERT INTO error_streaks VALUES (?, 1, ?, ?)
         ON CONFLICT DO UPDATE SET length = length + 1, cause = excluded.cause, message = excluded.message`,
      )
      .run(run.id, turn.error.cause, turn.error.message);
    updateAlerts();
  });
  lifecycle.changes.on('ended', ({ id }) => endStreak(id));

  events.on(sessionRetrying, (event, { error }) => {
    const run = lifecycle.runOf(event);
    if (run)
      lifecycle.change(run.id, {
        set: { backoff: error && `The harness is retrying (${error.cause}): ${error.message}` },
      });
  });
}
