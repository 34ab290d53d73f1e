/** run.ts, details.ts and holds.ts say what each column means. */
export const RUN_MIGRATIONS = [
  `CREATE TABLE runs (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, project TEXT NOT NULL,
     node_id TEXT NOT NULL REFERENCES nodes, goal TEXT, verify TEXT, harness TEXT NOT NULL, model TEXT, adopted_session_id TEXT,
     state TEXT NOT NULL DEFAULT 'queued', reason TEXT, detail TEXT, notice TEXT,
     phase TEXT NOT NULL DEFAULT 'working', backoff TEXT, session_id TEXT,
     session_number INTEGER NOT NULL DEFAULT 0, handover TEXT, asked_for_notes INTEGER NOT NULL DEFAULT 0,
     version INTEGER NOT NULL DEFAULT 1, epoch INTEGER NOT NULL DEFAULT 1, touches INTEGER NOT NULL DEFAULT 0,
     branch TEXT, base_commit TEXT, base_tree TEXT, result_commit TEXT, context_folder TEXT NOT NULL DEFAULT '.context',
     has_worktree INTEGER NOT NULL DEFAULT 0, worktree TEXT, plan_id TEXT, role TEXT, background TEXT,
     checks_only INTEGER NOT NULL DEFAULT 0, forced INTEGER NOT NULL DEFAULT 0, stays_on_node INTEGER NOT NULL DEFAULT 0,
     placement INTEGER NOT NULL DEFAULT 1, move_to TEXT, arriving INTEGER NOT NULL DEFAULT 0, carried TEXT,
     parent_id TEXT REFERENCES runs (id), duty TEXT, role_definition TEXT, is_guest INTEGER NOT NULL DEFAULT 0, lent TEXT, result TEXT,
     gates TEXT, gates_forced_by TEXT,
     worked_on TEXT, budget INTEGER, verified INTEGER NOT NULL DEFAULT 0, summary TEXT, created_at TEXT NOT NULL, ended_at TEXT);
   CREATE INDEX runs_by_project ON runs (project);
   CREATE INDEX top_runs_by_project ON runs (project) WHERE parent_id IS NULL;
   CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
   CREATE INDEX live_runs_by_node ON runs (node_id) WHERE ended_at IS NULL;
   CREATE INDEX movable_runs ON runs (position) WHERE ended_at IS NULL AND NOT stays_on_node;
   CREATE TABLE holds (
     run_id TEXT NOT NULL REFERENCES runs (id), source TEXT NOT NULL, state TEXT, reason TEXT NOT NULL,
     detail TEXT NOT NULL, PRIMARY KEY (run_id, source));
   CREATE TABLE messages (
     id INTEGER PRIMARY KEY, run_id TEXT NOT NULL REFERENCES runs (id), text TEXT, author TEXT, cause TEXT,
     delivered INTEGER NOT NULL DEFAULT 0);
   CREATE INDEX messages_by_run ON messages (run_id);`,
  // What only one feature needs goes to a table of its own.
  `CREATE TABLE run_checkouts (
     run_id TEXT PRIMARY KEY REFERENCES runs (id), base_is_named INTEGER NOT NULL DEFAULT 0, avoids_person INTEGER NOT NULL DEFAULT 0,
     ignores_milestone INTEGER NOT NULL DEFAULT 0, move_snapshot TEXT, parent_snapshot TEXT);
   INSERT INTO run_checkouts SELECT id, 0, 0, forced, carried, lent FROM runs;
   CREATE TABLE run_gates (
     run_id TEXT PRIMARY KEY REFERENCES runs (id), outcomes TEXT, forced_by TEXT,
     round INTEGER NOT NULL DEFAULT 0, failures INTEGER NOT NULL DEFAULT 0, due_at INTEGER NOT NULL DEFAULT 0);
   INSERT INTO run_gates (run_id, outcomes, forced_by) SELECT id, gates, gates_forced_by FROM runs WHERE coalesce(gates, gates_forced_by) IS NOT NULL;
   CREATE TABLE run_background (run_id TEXT NOT NULL REFERENCES runs (id), text TEXT NOT NULL);
   CREATE INDEX background_by_run ON run_background (run_id);
   INSERT INTO run_background SELECT id, background FROM runs WHERE background IS NOT NULL;
   CREATE TABLE run_cautions (
     run_id TEXT NOT NULL REFERENCES runs (id), source TEXT NOT NULL, sentences TEXT NOT NULL, PRIMARY KEY (run_id, source));

   ALTER TABLE runs ADD COLUMN kind TEXT NOT NULL DEFAULT 'work';
   ALTER TABLE runs ADD COLUMN workspace TEXT NOT NULL DEFAULT 'project';
   ALTER TABLE runs ADD COLUMN origin TEXT NOT NULL DEFAULT 'person';
   ALTER TABLE runs ADD COLUMN started_by TEXT NOT NULL DEFAULT '';
   ALTER TABLE runs ADD COLUMN base TEXT;
   CREATE INDEX runs_by_end ON runs (project, ended_at);
   CREATE INDEX holds_by_source ON holds (source);
   ALTER TABLE runs RENAME COLUMN touches TO operator_actions;
   UPDATE runs SET started_by = coalesce((SELECT data ->> 'by' FROM events WHERE run_id = runs.id AND type = 'run.started'), 'unknown'),
     workspace = CASE WHEN has_worktree THEN 'worktree' WHEN is_guest THEN 'guest' ELSE 'project' END,
     kind = CASE WHEN plan_id IS NOT NULL THEN 'task' WHEN duty IS NOT NULL THEN duty WHEN checks_only THEN 'checks_only'
       WHEN adopted_session_id IS NOT NULL THEN 'adopted' ELSE 'work' END;
   UPDATE runs SET origin = CASE WHEN kind = 'task' THEN 'plan' WHEN parent_id IS NOT NULL THEN 'delegation'
     WHEN started_by = 'dependencies' THEN 'dependency' ELSE 'person' END;
   ${'forced carried lent gates gates_forced_by background has_worktree is_guest duty checks_only version'
     .split(' ')
     .map((name) => `ALTER TABLE runs DROP COLUMN ${name};`)
     .join('')}`,
];
