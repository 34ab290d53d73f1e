// Notes belong to a goal. The next run inherits them only if it continues the same work.
import * as z from 'zod';
import { readRecordOrSetAside } from '../../../platform/damaged-records.js';
import { writeRecord } from '../../../platform/files.js';
import { inGitFolder, isTracked, type Workspace } from '../git/index.js';
import { ContextFolder } from './context-folder.js';
import { SessionNotes } from './session-notes.js';

const Owner = z.object({
  runId: z.string(),
  goalId: z.string().nullable(),
  isDone: z.boolean(),
  /** Notes that have changed since are a person's. */
  fingerprint: z.string(),
});
type Owner = z.infer<typeof Owner>;

async function fileOf({ directory }: Workspace): Promise<string> {
  return inGitFolder(directory, 'hal-notes.json');
}

async function ownerOf(workspace: Workspace): Promise<Owner | undefined> {
  const owner = readRecordOrSetAside(await fileOf(workspace), Owner);
  return owner?.fingerprint === new SessionNotes(workspace).fingerprint() ? owner : undefined;
}

/** Hal neither archives tracked notes nor marks them done. */
async function areTracked({ directory, contextFolder }: Workspace): Promise<boolean> {
  return isTracked(directory, contextFolder);
}

export async function recordNotesOwner(workspace: Workspace, run: Omit<Owner, 'fingerprint'>): Promise<void> {
  if (run.isDone && !(await areTracked(workspace))) new ContextFolder(workspace).markDone();
  writeRecord(await fileOf(workspace), { ...run, fingerprint: new SessionNotes(workspace).fingerprint() });
}

/** Whether a run with no goal would find work to continue. */
export async function notesDescribeWork(workspace: Workspace): Promise<boolean> {
  return new ContextFolder(workspace).hasNotes() && !(await ownerOf(workspace))?.isDone;
}

export async function archiveNotesOfOtherGoal(workspace: Workspace, goalId: string | null): Promise<void> {
  const owner = await ownerOf(workspace);
  const isOther = owner && (owner.isDone || (goalId !== null && owner.goalId !== goalId));
  if (isOther && !(await areTracked(workspace))) new SessionNotes(workspace).archive(owner.runId);
}
