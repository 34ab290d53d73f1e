import * as z from 'zod';
import { column, defineHook, newId, type RowOf, type Store, type Table } from '../../core/index.js';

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
   CREATE INDEX milestones_by_approval ON milestones (approval_id) WHERE approval_id IS NOT NULL;
   INSERT OR IGNORE INTO workflows (key, type, name, node_id) SELECT id, 'publish', 'publish-' || id, node_id FROM milestones
     WHERE id IN (SELECT payload ->> 'id' FROM outbox WHERE kind = 'milestone.publish');
   DELETE FROM outbox WHERE kind = 'milestone.publish';`,
];

/** A project's latest milestone was made, pushed, objected to or let through. */
export const milestoneChanged = defineHook<[project: string]>();

export type Objection = 'checks_weakened' | 'personal_content';

const COLUMNS = {
  position: column.generated,
  id: column.text,
  project: column.text,
  nodeId: column.text,
  /** Null for a baseline. */
  runId: column.textOrNull,
  commitId: column.text,
  branch: column.textOrNull,
  summary: column.textOrNull,
  /** The position of the newest milestone of any project when its run started. */
  builtOn: column.number,
  toPush: column.flag,
  ref: column.textOrNull,
  /** The remote, for people and models to read. A password in it is masked. */
  address: column.textOrNull,
  problem: column.textOrNull,
  /** What a person has to do about a problem that no further push can mend. */
  remedy: column.textOrNull,
  /** Why it is not passed on without a person, and the approval that asks one. */
  objection: z.custom<Objection>().nullable(),
  approvalId: column.textOrNull,
  withPersonalContent: column.flag,
  at: column.text,
};
const ORIGIN_COLUMNS = { runId: column.text, builtOn: column.number };

export type MilestoneRow = RowOf<typeof COLUMNS>;
export type NewMilestone = Pick<
  MilestoneRow,
  'project' | 'nodeId' | 'runId' | 'commitId' | 'branch' | 'summary' | 'toPush'
>;

export class MilestoneTable {
  private readonly table: Table<'milestones', typeof COLUMNS>;
  private readonly origins: Table<'runOrigins', typeof ORIGIN_COLUMNS>;

  constructor(store: Store) {
    store.migrate('milestones', MIGRATIONS);
    this.table = store.table('milestones', COLUMNS);
    this.origins = store.table('runOrigins', ORIGIN_COLUMNS);
  }

  find(id: string): MilestoneRow | undefined {
    return this.table.find({ id });
  }

  askedAboutIn(approvalId: string): MilestoneRow | undefined {
    return this.table.find({ approvalId });
  }

  latestOf(project: string): MilestoneRow | undefined {
    return this.table.newest({ project });
  }

  /** Newest first. Older ones are as a rule in the history of these. */
  recentOf(project: string): MilestoneRow[] {
    return this.table.newestFirst({ project }, 50);
  }

  /** For each project, the last one that a run made on the node. */
  lastMadeOn(nodeId: string): MilestoneRow[] {
    const made = this.table.all({ nodeId }).filter(({ runId }) => runId !== null);
    return [...new Map(made.map((milestone) => [milestone.project, milestone])).values()];
  }

  noteStart(runId: string): void {
    this.origins.insert({ runId, builtOn: this.table.newest({})?.position ?? 0 });
  }

  add(milestone: NewMilestone): string {
    const id = newId('m', (taken) => this.table.has({ id: taken }));
    const builtOn = this.origins.find({ runId: milestone.runId ?? '' })?.builtOn ?? 0;
    this.table.insert({ ...milestone, id, builtOn, at: new Date().toISOString() });
    return id;
  }

  savePush({ id, toPush, ref, address, problem, remedy }: MilestoneRow): void {
    this.table.update({ id }, { toPush, ref, address, problem, remedy });
  }

  saveObjection({ id, objection, approvalId, withPersonalContent, problem, remedy }: MilestoneRow): void {
    this.table.update({ id }, { objection, approvalId, withPersonalContent, problem, remedy });
  }
}
