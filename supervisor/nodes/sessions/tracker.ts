import {
  askClosed,
  type EventType,
  sessionAsked,
  sessionBusy,
  sessionCompacted,
  sessionCreated,
  sessionEnded,
  sessionError,
  sessionFound,
  sessionIdle,
  sessionTask,
  sessionUsage,
  toolExecuted,
} from '../../../protocol/events/index.js';
import { type NewEvent, onEvent, type Projection, type Store } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE sessions (
     id TEXT NOT NULL UNIQUE, node_id TEXT NOT NULL, project TEXT, run_id TEXT, parent_id TEXT,
     status TEXT NOT NULL DEFAULT 'idle', model TEXT, compactions INTEGER NOT NULL DEFAULT 0,
     open_asks INTEGER NOT NULL DEFAULT 0, current_task TEXT, attach TEXT, turn TEXT, started_at TEXT NOT NULL, last_activity_at TEXT NOT NULL);
   CREATE INDEX sessions_by_run ON sessions (run_id) WHERE run_id IS NOT NULL;
   CREATE INDEX sessions_outside_runs ON sessions (node_id) WHERE run_id IS NULL;
   CREATE INDEX sessions_by_project ON sessions (project);`,
];

const MAX_REMEMBERED = 20_000;

/** Projects the nodes' events into the sessions. A node can change only its own sessions. */
export function trackSessions(store: Store): Projection[] {
  store.migrate('sessions', MIGRATIONS);

  const upsert = store.statement(
    `INSERT INTO sessions (id, node_id, project, run_id, started_at, last_activity_at) VALUES (?, ?, ?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE SET last_activity_at = max(last_activity_at, excluded.last_activity_at),
       run_id = coalesce(run_id, excluded.run_id)
     WHERE node_id = excluded.node_id`,
  );
  const touch = ({ sessionId, node, project, runId, at }: NewEvent): void =>
    void upsert.run(sessionId, node?.id, project ?? null, runId ?? null, at, at);

  // Tool calls and usage come in floods, so a session's row is written for only the first of each second.
  const touchedAt = new Map<string, string>();
  const forgetTouches = (): void => touchedAt.clear();
  function touchEachSecond(event: NewEvent): void {
    const { sessionId, node, runId, at } = event;
    const stamp = `${at.slice(0, 'YYYY-MM-DDThh:mm:ss'.length)} ${runId}`;
    if (!sessionId || !node || touchedAt.get(sessionId) === stamp) return;
    if (touchedAt.size >= MAX_REMEMBERED) forgetTouches();
    touchedAt.set(sessionId, stamp);
    store.afterRollback(forgetTouches);
    touch(event);
  }

  function project<Data>(
    type: EventType<Data>,
    assignments: string,
    valuesOf: (data: Data) => unknown[] = () => [],
  ): Projection {
    const update = store.statement(
      `UPDATE sessions SET ${assignments} WHERE id = ? AND node_id = ? AND status != 'ended'`,
    );
    return onEvent(type, (event, data) => {
      if (!event.sessionId || !event.node) return;
      touch(event);
      update.run(...valuesOf(data), event.sessionId, event.node.id);
    });
  }

  return [
    project(sessionCreated, 'parent_id = ?, model = ?, attach = ?', ({ parentId, model, attach }) => [
      parentId ?? null,
      model ?? null,
      attach ?? null,
    ]),
    project(
      sessionFound,
      'current_task = ?, last_activity_at = ?, attach = ?',
      ({ title, updatedAt, attach }) => [title, updatedAt, attach],
    ),
    project(sessionBusy, "status = 'busy', turn = NULL"),
    project(sessionError, "status = 'error'"),
    project(sessionIdle, 'status = ?, turn = ?', ({ turn }) => [
      turn?.error ? 'error' : 'idle',
      turn ? JSON.stringify(turn) : null,
    ]),
    project(sessionAsked, 'open_asks = open_asks + 1'),
    project(askClosed, 'open_asks = max(0, open_asks - 1)'),
    project(sessionCompacted, 'compactions = compactions + 1'),
    project(sessionTask, 'current_task = ?', ({ currentTask }) => [currentTask]),
    project(sessionEnded, "status = 'ended'"),
    onEvent(toolExecuted, touchEachSecond),
    onEvent(sessionUsage, touchEachSecond),
  ];
}
