// The parts of a session's first prompt that only the node knows: its checkout and its notes.
import { join } from 'node:path';
import { keepsNotes } from '../../protocol/roles/role.js';
import { listTruncated } from '../../protocol/text.js';
import { currentBranch } from '../repository/git/index.js';
import { SessionNotes } from '../repository/notes/index.js';
import { isCloned, missingIgnoredFolders, submodulesOf } from '../repository/worktrees/index.js';
import type { SessionRecord } from '../sessions/index.js';
import type { RunBasics } from './deps.js';
import { PORTS_PER_RUN } from './environments.js';

const MAX_LISTED = 15;

function listing(opening: string, paths: string[], advice: string): string[] {
  return paths.length === 0 ? [] : [`${opening}: ${listTruncated(paths, MAX_LISTED)}. ${advice}`];
}

export async function describeCheckout(
  session: SessionRecord,
  { ownership, projects }: RunBasics,
): Promise<string> {
  const { directory, project, briefing } = session;
  const isWorktree = ownership.isWorktree(directory);
  const [branch, { personal, own }, submodules, lacking] = await Promise.all([
    currentBranch(directory),
    ownership.peek(session),
    submodulesOf(directory),
    isWorktree ? missingIgnoredFolders(projects.uncheckedWorkspaceOf(project), directory) : [],
  ]);
  const place = isWorktree ? 'a git worktree of your own' : "the project's checkout, which a person uses too";
  const empty = [...submodules.keys()].filter((path) => !isCloned(join(directory, path)));
  return [
    `You are in ${place}, on ${branch === null ? 'a detached HEAD' : `the branch ${branch}`}. Do not switch branches, and do not push.`,
    ...listing(
      "These files hold a person's uncommitted changes",
      personal,
      'Do not commit, stash, reset or clean them: stage your own files by name.',
    ),
    ...listing(
      'Earlier work left these files uncommitted',
      [...own.keys()],
      'They become part of your result unless you undo them.',
    ),
    ...listing(
      "These ignored folders of the project's checkout are not here",
      lacking,
      'Install or build what you need.',
    ),
    ...listing('These submodules are empty', empty, '`git submodule update --init` may fill them.'),
    `For servers, ${PORTS_PER_RUN} ports from $HAL_PORT (${briefing.variables.HAL_PORT}) are yours.`,
  ].join('\n');
}

/** `isFirst` is true for a run's first session. */
export function describeNotes(session: SessionRecord, isFirst: boolean): string[] {
  const sections = keepsNotes(session.role) ? new SessionNotes(session).quote() : [];
  const opening = isFirst
    ? 'These notes were there before this run. Go on from them only if they are about your goal.'
    : 'The session before you left these notes.';
  return sections.length === 0 ? [] : [opening, ...sections];
}
