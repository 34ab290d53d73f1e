import { explainError } from '../../../platform/file-errors.js';
import { HalError } from '../../../protocol/errors.js';
import { snapshotRef } from '../../../protocol/requests/index.js';
import { oneLine, sentence } from '../../../protocol/text.js';
import {
  commitTree,
  type FileVersion,
  git,
  hasCommit,
  headCommit,
  listRefs,
  outsideContextFolder,
  ScratchIndex,
  type Skipped,
  tryGit,
  type Workspace,
} from '../git/index.js';

const SUBJECT = 'Snapshot ';

/** The tracked and unignored files outside .context/, as a git tree. */
export async function workTree(workspace: Workspace): Promise<string> {
  return ScratchIndex.ofFiles(workspace, (index) => index.treeWithoutNotes());
}

/** A commit's files outside .context/, to compare with `workTree`. One that does not exist has none. */
export async function treeOf(workspace: Workspace, commit: string): Promise<string> {
  const exists = await hasCommit(workspace.directory, commit);
  return ScratchIndex.empty(workspace, async (index) => {
    await index.resetTo(exists ? commit : null);
    return index.treeWithoutNotes();
  });
}

/** One commit's files with another's .context/. */
export async function treeWithNotesOf(workspace: Workspace, commit: string, other: string): Promise<string> {
  return ScratchIndex.empty(workspace, async (index) => {
    await index.resetTo(commit);
    return index.treeWithNotesOf(other);
  });
}

/** HEAD when a snapshot was taken, or null before the first commit. Any other commit is returned as it is. */
export async function snapshotHead(directory: string, commit: string): Promise<string | null> {
  const [parent, subject] = (
    await git(directory, ['log', '-1', '--no-show-signature', '--format=%P%n%s', commit])
  ).split('\n');
  return subject?.startsWith(`${SUBJECT}refs/hal/`) ? parent || null : commit;
}

/** The commit that a run began at, or null if the repository had none. */
export async function baseOf(directory: string, runId: string): Promise<string | null> {
  const base = await snapshotHead(directory, snapshotRef(runId, 'start'));
  return base && git(directory, ['rev-parse', base]);
}

/** How the files differ from a snapshot's, as git's statistics. */
export async function changesSince(workspace: Workspace, ref: string): Promise<string> {
  const trees = [ref, await workTree(workspace)];
  return git(workspace.directory, [
    'diff',
    '--no-color',
    '--stat=120,80,50',
    ...trees,
    ...outsideContextFolder(workspace),
  ]);
}

/** What has happened in a directory since a session last saw it. */
export async function describeChanges(
  workspace: Workspace,
  { tree, time }: { tree: string | null; time: string },
): Promise<string> {
  // There may be no commit yet, and git may have collected the tree.
  const log = ['log', '--max-count=10', '--format=%h %s (%an)', `--since=${time}`];
  const commits = await tryGit(workspace.directory, log);
  const files = tree === null ? '' : await changesSince(workspace, tree).catch(() => '');
  return [commits, files].filter(Boolean).join('\n');
}

/** A quick check that writes nothing. */
export async function looksDirty(workspace: Workspace): Promise<boolean> {
  const args = ['status', '--porcelain', '--untracked-files=normal', ...outsideContextFolder(workspace)];
  return (await git(workspace.directory, args, { env: { GIT_OPTIONAL_LOCKS: '0' } })) !== '';
}

export interface TakenSnapshot {
  commit: string;
  head: string | null;
  /** As `workTree` gives it. */
  tree: string;
  skipped: Map<string, Skipped>;
}

/** Commits the files and the notes under a ref. A path in `overrides` gets that version instead. */
export async function takeSnapshot(
  workspace: Workspace,
  ref: string,
  overrides: Map<string, FileVersion> = new Map(),
): Promise<TakenSnapshot> {
  const { directory } = workspace;
  return withSnapshotError(directory, () =>
    ScratchIndex.ofFiles(workspace, async (index) => {
      const head = await headCommit(directory);
      await index.put(overrides);
      const commit = await commitTree(
        directory,
        await index.treeWithNotes(),
        head ? [head] : [],
        SUBJECT + ref,
      );
      await git(directory, ['update-ref', ref, commit]);
      return { commit, head, tree: await index.treeWithoutNotes(), skipped: index.skipped };
    }),
  );
}

/** Deletes the refs under a prefix, all but those of one commit. git collects what they held when it sees fit. */
export async function deleteSnapshots(directory: string, prefix: string, keep: string | null): Promise<void> {
  const refs = (await listRefs(directory, '%(objectname) %(refname)', [prefix])).map((line) =>
    line.split(' '),
  );
  const input = refs.flatMap(([commit, ref]) => (commit === keep ? [] : `delete ${ref}\n`)).join('');
  if (input !== '') await git(directory, ['update-ref', '--stdin'], { input });
}

export async function withSnapshotError<Value>(
  directory: string,
  work: () => Promise<Value>,
): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof HalError) throw error;
    const { code, message, hint } = explainError(error);
    // This code is retried, so the run goes on when there is room.
    if (code === 'storage_failed')
      throw new HalError(code, message, `Free some space on the disk of ${directory}.`);
    throw new HalError(
      'snapshot_failed',
      sentence(`A snapshot of ${directory} failed: ${oneLine(message, 400)}`),
      code === 'permission_denied' ? `${hint} Then \`halctl resume\`.` : undefined,
    );
  }
}
