// The stash is one list for all who work in a directory, so a session's `git stash pop` or `clear` may hit a person's.
import {
  applyChange,
  differences,
  emptyTree,
  git,
  hasCommit,
  type VersionChange,
  type Workspace,
} from '../git/index.js';
import type { OwnershipRecord } from './record.js';
import type { TreeScan } from './tree-scan.js';

/** A stash that is new since the last scan belongs to whoever was working. */
export function recordStashes(record: OwnershipRecord, { stashes }: TreeScan, isPersons: boolean): void {
  record.stashes = new Map(
    [...stashes].map(([commit, subject]) => [commit, record.stashes.get(commit) ?? { subject, isPersons }]),
  );
}

function droppedStashes(record: OwnershipRecord, { stashes }: TreeScan): [string, { subject: string }][] {
  return [...record.stashes].filter(([commit, { isPersons }]) => isPersons && !stashes.has(commit));
}

/** Restores a person's dropped stashes. Returns their descriptions. */
export async function restoreStashes(record: OwnershipRecord, scan: TreeScan): Promise<string[]> {
  const { directory } = scan.workspace;
  const restored: string[] = [];
  for (const [commit, { subject }] of droppedStashes(record, scan).toReversed()) {
    if (!(await hasCommit(directory, commit))) continue;
    await git(directory, ['stash', 'store', '--quiet', `--message=${subject}`, commit]);
    restored.push(`the stash "${subject}"`);
  }
  return restored;
}

/** A stash's third parent holds its untracked files. */
async function changesIn(workspace: Workspace, stash: string): Promise<[string, VersionChange][]> {
  const { directory } = workspace;
  if (!(await hasCommit(directory, stash))) return [];
  const untracked = (await hasCommit(directory, `${stash}^3`))
    ? await differences(workspace, await emptyTree(directory), `${stash}^3`)
    : [];
  return [...(await differences(workspace, `${stash}^`, stash)), ...untracked];
}

/** The `changes` that came from a person's stash: a popped one, or the newest if it was applied. */
export async function unstashedChanges(
  record: OwnershipRecord,
  scan: TreeScan,
  changes: Map<string, VersionChange>,
): Promise<[string, VersionChange][]> {
  if (changes.size === 0) return [];
  const { workspace } = scan;
  const newest = [...record.stashes].filter(([, { isPersons }]) => isPersons).slice(0, 1);
  const found: [string, VersionChange][] = [];

  for (const stash of new Map([...newest, ...droppedStashes(record, scan)]).keys()) {
    for (const [path, stashed] of await changesIn(workspace, stash)) {
      const change = changes.get(path);
      if (!change) continue;
      const isIn = async (side: keyof VersionChange): Promise<boolean> =>
        (await applyChange(workspace.directory, change[side], stashed)) === change[side];
      if ((await isIn('after')) && !(await isIn('before'))) found.push([path, stashed]);
    }
  }
  return found;
}
