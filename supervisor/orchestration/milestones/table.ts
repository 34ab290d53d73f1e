import { defineHook, newId, type Store } from '../../core/index.js';

const MIGRATIONS = [
  `CREATE TABLE milestones (
     position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, project TEXT NOT NULL, node_id TEXT NOT NULL REFERENCES nodes,
     run_id TEXT REFERENCES runs (id), commit_id TEXT NOT NULL, branch TEXT, summary TEXT, built_on INTEGER NOT NULL,
     to_push INTEGER NOT NULL, ref TEXT, address TEXT, problem TEXT, remedy TEXT, at TEXT NOT NULL);
   CREATE INDEX milestones_by_project ON milestones (project);
   CREATE TABLE run_origins (run_id TEXT PRIMARY KEY REFERENCES runs (id), built_on INTEGER NOT NULL);`,
  `ALTER TABLE milestones ADD COLUMN objection TEXT;
   ALTER TABLE milestones ADD COLUMN approval_id TEXT;
   ALTER TABLE milestones ADD COLUMN with_personal_content INTEGER NOT NULL DEFAULT 0;
   CREATE INDEX milestones_by_approval ON milestones (approval_id) WHERE approval_id IS NOT NULL;`,
];

/** A project's latest milestone was made, pushed, objected to or let through. */
export const milestoneChanged = defineHook<[project: string]>();

export type Objection = 'checks_weakened' | 'personal_content';

export interface MilestoneRow {
  position: number;
  id: string;
  project: string;
  node_id: string;
  /** Null for a baseline. */
  run_id: string | null;
  commit_id: string;
  branch: string | null;
  summary: string | null;
  /** The position of the newest milestone of any project when its run started. */
  built_on: number;
  to_push: number;
  ref: string | null;
  /** The remote, for people and models to read. A password in it is masked. */
  address: string | null;
  problem: string | null;
  /** What a person has to do about a problem that no further push can mend. */
  remedy: string | null;
  /** Why it is not passed on without a person, and the approval that asks one. */
  objection: Objection | null;
  approval_id: string | null;
  with_personal_content: number;
  at: string;
}

export type NewMilestone = Omit<
  MilestoneRow,
  | 'position'
  | 'id'
  | 'built_on'
  | 'ref'
  | 'address'
  | 'problem'
  | 'remedy'
  | 'objection'
  | 'approval_id'
  | 'with_personal_content'
  | 'at'
>;

export class MilestoneTable {
  constructor(private readonly store: Store) {
    store.migrate('milestones', MIGRATIONS);
  }

  find(id: string): MilestoneRow | undefined {
    return this.select('id = ?', id)[0];
  }

  askedAboutIn(approvalId: string): MilestoneRow | undefined {
    return this.select('approval_id = ?', approvalId)[0];
  }

  latestOf(project: string): MilestoneRow | undefined {
    return this.select('project = ? ORDER BY position DESC LIMIT 1', project)[0];
  }

  /** Newest first. Older ones are as a rule in the history of these. */
  recentOf(project: string): MilestoneRow[] {
    return this.select('project = ? ORDER BY position DESC LIMIT 50', project);
  }

  /** For each project, the last one that a run made on the node. */
  lastMadeOn(nodeId: string): MilestoneRow[] {
    const last =
      'SELECT max(position) FROM milestones WHERE node_id = ? AND run_id IS NOT NULL GROUP BY project';
    return this.select(`position IN (${last})`, nodeId);
  }

  noteStart(runId: string): void {
    this.store
      .statement('INSERT INTO run_origins SELECT ?, coalesce(max(position), 0) FROM milestones')
      .run(runId);
  }

  add(milestone: NewMilestone): string {
    const id = newId('m', (taken) => this.find(taken) !== undefined);
    this.store
      .statement(
        `INSERT INTO milestones (id, project, node_id, run_id, commit_id, branch, summary, to_push, at, built_on)
         VALUES (@id, @project, @node_id, @run_id, @commit_id, @branch, @summary, @to_push, @now,
                 coalesce((SELECT built_on FROM run_origins WHERE run_id = @run_id), 0))`,
      )
      .run({ ...milestone, id, now: new Date().toISOString() });
    return id;
  }

  savePush(push: Pick<MilestoneRow, 'id' | 'to_push' | 'ref' | 'address' | 'problem' | 'remedy'>): void {
    this.store
      .statement(
        'UPDATE milestones SET to_push = @to_push, ref = @ref, address = @address, problem = @problem, remedy = @remedy WHERE id = @id',
      )
      .run(push);
  }

  saveObjection(
    row: Pick<
      MilestoneRow,
      'id' | 'objection' | 'approval_id' | 'with_personal_content' | 'problem' | 'remedy'
    >,
  ): void {
    this.store
      .statement(
        `UPDATE milestones SET objection = @objection, approval_id = @approval_id, with_personal_content = @with_personal_content,
           problem = @problem, remedy = @remedy WHERE id = @id`,
      )
      .run(row);
  }

  private select(clause: string, value: string): MilestoneRow[] {
    return this.store.statement<MilestoneRow>(`SELECT * FROM milestones WHERE ${clause}`).all(value);
  }
}
