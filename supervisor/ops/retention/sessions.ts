import type { Store } from '../../core/index.js';

const SESSIONS_IN_A_STEP = 20;

/** Only an ended session is safe: an open one may tell its calls again, and the ledger knows them by their ids. */
const DUE = `SELECT sessions.rowid AS position, sessions.id, parent_id IS NOT NULL AS isSubagent,
    (SELECT id FROM sessions AS root WHERE root.run_id = sessions.run_id AND root.parent_id IS NULL
      AND root.rowid <= sessions.rowid ORDER BY root.rowid DESC LIMIT 1) AS rootId
  FROM sessions WHERE rowid > @after AND status = 'ended'
    AND EXISTS (SELECT 1 FROM runs WHERE runs.id = run_id AND ended_at < @cutOff)
    AND (isSubagent OR EXISTS (SELECT 1 FROM usage WHERE session_id = sessions.id AND message_id NOT LIKE 'sum/%'))
  ORDER BY rowid LIMIT ${SESSIONS_IN_A_STEP}`;

/**
 * A quarter of an hour is short enough for any time zone's days. Beside max(), SQLite takes the plain columns from the
 * latest call, whose context the session goes on showing.
 */
const SUM_CALLS = `INSERT INTO usage SELECT @rootId, 'sum/' || session_id || '/' || message_id, max(event_id) * NOT @isSubagent, at,
    project, node, run_id, model, sum(input), sum(output), sum(reasoning), sum(cache_read), sum(cache_write), sum(micro_usd),
    context_limit, coalesce(context_tokens, input + cache_read + cache_write + output + reasoning), sum(cut_off), unpriced, approximate
  FROM usage WHERE session_id = @id AND message_id NOT LIKE 'sum/%'
  GROUP BY at / 900000, project, node, run_id, model, cut_off, unpriced, approximate`;

const DELETE_UNUSED = `DELETE FROM sessions WHERE rowid IN
  (SELECT rowid FROM sessions WHERE run_id IS NULL AND last_activity_at < ? LIMIT ${SESSIONS_IN_A_STEP})`;

interface Due {
  position: number;
  id: string;
  rootId: string | null;
  isSubagent: number;
}

/** Sums the model calls of old runs, subagents' into their session's, and forgets people's own idle sessions. No cost changes. */
export function* sessionSteps(store: Store, cutOff: string): Generator<number> {
  function sumUp({ id, rootId, isSubagent }: Due): number {
    if (rootId === null) return 0;
    store.statement(SUM_CALLS).run({ id, rootId, isSubagent });
    if (isSubagent) store.statement('DELETE FROM sessions WHERE id = ?').run(id);
    return store.statement("DELETE FROM usage WHERE session_id = ? AND message_id NOT LIKE 'sum/%'").run(id)
      .changes;
  }

  for (let after = 0; ;) {
    const due = store.statement<Due>(DUE).all({ after, cutOff });
    const last = due.at(-1);
    if (!last) break;
    after = last.position;
    yield store.transaction(() => due.reduce((pruned, session) => pruned + sumUp(session), 0));
  }
  for (let deleted = SESSIONS_IN_A_STEP; deleted === SESSIONS_IN_A_STEP;) {
    deleted = store.transaction(() => store.statement(DELETE_UNUSED).run(cutOff).changes);
    yield deleted;
  }
}
