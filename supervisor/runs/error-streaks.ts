import { sessionIdle, sessionRetrying } from '../../protocol/events/index.js';
import { sentence } from '../../protocol/text.js';
import { type Capability, column, on, onEvent } from '../core/index.js';
import type { NodeServices } from '../nodes/index.js';
import { runEnded } from './hooks.js';
import type { Runs } from './runs.js';

const MIGRATIONS = [
  `CREATE TABLE error_streaks (
     run_id TEXT PRIMARY KEY REFERENCES runs (id), length INTEGER NOT NULL, cause TEXT NOT NULL, message TEXT NOT NULL);`,
];

const COLUMNS = { runId: column.text, length: column.number, cause: column.text, message: column.text };

const ALARMING_STREAK = 3;
const NAMED_PROJECTS = 5;

const ALERTS = 'errors/';

interface Streak {
  runId: string;
  project: string;
  cause: string;
  message: string;
}

function alertOf(streaks: [Streak, ...Streak[]]): { message: string; hint: string } {
  const [{ cause, message }] = streaks;
  const named = streaks.slice(0, NAMED_PROJECTS).map(({ project }) => project);
  const projects = named.join(', ') + (streaks.length > NAMED_PROJECTS ? ' and more' : '');
  return {
    message: sentence(`Turns keep failing on ${projects} (${cause}): ${message}`),
    hint: 'See `halctl logs --type session.error`. `restart` gives a run a new session.',
  };
}

/** Shows errors that Hal is still dealing with: a harness's own retries, and runs whose turns keep failing. */
export function createErrorStreaks({
  store,
  runs,
  alerts,
  teams,
}: NodeServices & { runs: Runs }): Capability {
  const { lifecycle } = runs;
  const table = store.migrate('trouble', MIGRATIONS).table('errorStreaks', COLUMNS);

  /** Runs of one team that share a cause share an alert. */
  function updateAlerts(): void {
    const groups = new Map<string, [Streak, ...Streak[]]>();
    const alarming = table
      .all()
      .flatMap((streak) =>
        streak.length < ALARMING_STREAK ? [] : { ...streak, project: runs.table.get(streak.runId).project },
      );
    for (const streak of alarming) {
      const key = [streak.cause, ...teams.namesOf([streak.project])].join('/');
      const earlier = groups.get(key);
      if (earlier) earlier.push(streak);
      else groups.set(key, [streak]);
    }

    const wanted = [...groups].map(([key, streaks]) => {
      // The first run is what gives the alert its buttons in a chat.
      const [{ project, runId }] = streaks;
      return { key, ...alertOf(streaks), subject: { teams: teams.namesOf([project]), runId } };
    });
    alerts.replaceAll(ALERTS, wanted);
  }

  function endStreak(runId: string): void {
    if (table.delete({ runId }) > 0) updateAlerts();
  }

  return {
    projections: [
      onEvent(sessionIdle, (event, { turn }) => {
        const run = turn && lifecycle.runOf(event);
        if (!run || (turn.interruptedBy && !turn.error)) return;
        if (!turn.error || turn.error.cause === 'usage_limit') return endStreak(run.id);

        const length = (table.find({ runId: run.id })?.length ?? 0) + 1;
        table.insert(
          { runId: run.id, length, cause: turn.error.cause, message: turn.error.message },
          'update',
        );
        updateAlerts();
      }),
      onEvent(sessionRetrying, (event, { error }) => {
        const run = lifecycle.runOf(event);
        if (run)
          lifecycle.change(run.id, {
            set: { backoff: error && `The harness is retrying (${error.cause}): ${error.message}` },
          });
      }),
    ],
    hookHandlers: [on(runEnded, ({ id }) => endStreak(id))],
  };
}
