// Reasons why Hal cannot commit a result, each with feedback that tells the session how to fix it.
import { listTruncated, oneLine } from '../../../protocol/text.js';
import { currentBranch, git, splitNul, unfinishedOperation } from '../git/index.js';
import type { RunFiles } from '../ownership/index.js';

export interface ResultRefusal {
  /** `summary` is shown to people, and `feedback` is sent to the session. */
  summary: string;
  feedback: string;
}

export async function refusalOfState(
  directory: string,
  branch: string | null,
): Promise<ResultRefusal | undefined> {
  const operation = await unfinishedOperation(directory);
  if (operation !== undefined) {
    const remedy =
      operation === 'bisect'
        ? 'End it with `git bisect reset`.'
        : `Resolve any conflict, \`git add\` the files and run \`GIT_EDITOR=true git ${operation} --continue\`. Or undo it with \`git ${operation} --abort\`.`;
    return {
      summary: `a \`git ${operation}\` is unfinished`,
      feedback: `A \`git ${operation}\` is unfinished. ${remedy}`,
    };
  }

  const unmerged = listTruncated(
    splitNul(
      await git(directory, ['--no-optional-locks', 'diff-files', '--name-only', '-z', '--diff-filter=U']),
    ),
  );
  if (unmerged !== '')
    return {
      summary: `conflicts in ${unmerged}`,
      feedback: `These files have unresolved conflicts: ${unmerged}. Resolve each, and \`git add\` it.`,
    };

  const now = await currentBranch(directory);
  if (branch === null || now === branch) return undefined;
  const where = now === null ? 'a detached HEAD' : `the branch ${now}`;
  return {
    summary: `it is on ${where}, and not on ${branch}`,
    feedback: `You are on ${where}, but your result is what ${branch} holds. Switch back to ${branch}, and bring your work with you.`,
  };
}

export function refusalOfFiles({ skipped, mixed }: RunFiles): ResultRefusal | undefined {
  const pathsOf = (why: string): string =>
    listTruncated([...skipped].flatMap(([path, one]) => (one.why === why ? path : [])));
  const [submodules, repositories, mixedPaths] = [
    pathsOf('submodule'),
    pathsOf('repository'),
    listTruncated(mixed),
  ];

  if (submodules !== '')
    return {
      summary: `uncommitted changes in a submodule: ${submodules}`,
      feedback: `No commit of this repository can hold uncommitted changes in a submodule: ${submodules}. Undo them, or commit them inside the submodule and then commit its new state here.`,
    };
  if (repositories !== '')
    return {
      summary: `a nested git repository: ${repositories}`,
      feedback: `No commit here can hold the files of a nested git repository: ${repositories}. If you made it, delete its .git folder. Else add it as a submodule, or have git ignore it.`,
    };
  if (mixedPaths === '') return undefined;
  return {
    summary: `its changes to ${mixedPaths} cannot be told from a person's`,
    feedback: `You have changed what a person had left uncommitted in ${mixedPaths}, and Hal never commits a person's work. Undo your changes there. If the goal needs them, commit those files yourself: the person is then asked before anything is pushed.`,
  };
}

export function refusalOfHook(output: string): ResultRefusal {
  return {
    summary: `a hook refused the commit: ${oneLine(output.slice(-200), 200)}`,
    feedback: `Hal tried to commit what you left uncommitted, and a git hook refused:\n\n${output}\n\nMend what it names, and commit. Do not bypass or change the hook.`,
  };
}
