// The stash is one list for all who work in a directory, so a session's `git stash pop` or `clear` may hit a person's.
import {
  applyChange,
  type Difference,
  differences,
  emptyTree,
  git,
  hasCommit,
  type Workspace,
} from '../workspace/index.js';
import type { Ledger } from './ledger.js';
import type { Survey } from './survey.js';

/** A stash that is new since the last look is that of whoever was at work. */
export function noteStashes(ledger: Ledger, { stashes }: Survey, isPersons: boolean): void {
  ledger.stashes = new Map(
    [...stashes].map(([commit, subject]) => [commit, ledger.stashes.get(commit) ?? { subject, isPersons }]),
  );
}

function droppedStashes(ledger: Ledger, { stashes }: Survey): [string, { subject: string }][] {
  return [...ledger.stashes].filter(([commit, { isPersons }]) => isPersons && !stashes.has(commit));
}

/** Stores again those of a person that are gone. Gives their names. */
export async function restoreStashes(ledger: Ledger, survey: Survey): Promise<string[]> {
  const { directory } = survey.workspace;
  const restored: string[] = [];
  for (const [commit, { subject }] of droppedStashes(ledger, survey).toReversed()) {
    if (!(await hasCommit(directory, commit))) continue;
    await git(directory, ['stash', 'store', '--quiet', `--message=${subject}`, commit]);
    restored.push(`the stash "${subject}"`);
  }
  return restored;
}

/** Its third parent has the files that were untracked. */
async function changesIn(workspace: Workspace, stash: string): Promise<[string, Difference][]> {
  const { directory } = workspace;
  if (!(await hasCommit(directory, stash))) return [];
  const untracked = (await hasCommit(directory, `${stash}^3`))
    ? await differences(workspace, await emptyTree(directory), `${stash}^3`)
    : [];
  return [...(await differences(workspace, `${stash}^`, stash)), ...untracked];
}

/** What the `changes` have brought in from a person's stash: one that was popped, or the newest, if it was applied. */
export async function unstashedChanges(
  ledger: Ledger,
  survey: Survey,
  changes: Map<string, Difference>,
): Promise<[string, Difference][]> {
  if (changes.size === 0) return [];
  const { workspace } = survey;
  const newest = [...ledger.stashes].filter(([, { isPersons }]) => isPersons).slice(0, 1);
  const found: [string, Difference][] = [];

  for (const stash of new Map([...newest, ...droppedStashes(ledger, survey)]).keys()) {
    for (const [path, stashed] of await changesIn(workspace, stash)) {
      const change = changes.get(path);
      if (!change) continue;
      const isIn = async (side: keyof Difference): Promise<boolean> =>
        (await applyChange(workspace.directory, change[side], stashed)) === change[side];
      if ((await isIn('after')) && !(await isIn('before'))) found.push([path, stashed]);
    }
  }
  return found;
}
