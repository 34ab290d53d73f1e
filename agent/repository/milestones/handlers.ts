import { KeyedMutex } from '../../../platform/keyed-mutex.js';
import * as requests from '../../../protocol/requests/index.js';
import { HalError, messageOf } from '../../../protocol/errors.js';
import { type RequestHandler, serve } from '../../link/index.js';
import type { Projects } from '../projects.js';
import { guardPush, isUnpushed, push, remoteUrlOf } from '../remotes/index.js';
import { markTransferred, snapshotHead } from '../snapshots/index.js';
import { isAmongMilestones } from './committed-done.js';

export function milestoneHandlers(projects: Projects): RequestHandler[] {
  // Of two pushes to one branch at the same time, git may refuse the newer.
  const pushes = new KeyedMutex();
  return [
    serve(requests.publishMilestone, ({ project, commit, ref, branch, ...destination }) =>
      pushes.runExclusive(project, async () => {
        const workspace = await projects.workspaceOf(project);
        const { directory } = workspace;
        const { remote, withPersonalContent } = destination;
        // Release 0.1.0 made milestones from snapshots of the whole folder.
        const isSnapshot = (await snapshotHead(directory, commit)) !== commit;
        if (isSnapshot && !withPersonalContent)
          throw new HalError(
            'personal_content',
            "The milestone is a snapshot, which may hold a person's uncommitted files.",
          );
        await guardPush({ directory, project }, commit, destination);
        await push(directory, remote, commit, ref);
        await markTransferred(workspace, commit);

        const branchRefusal =
          branch === null || isSnapshot
            ? null
            : await push(directory, remote, commit, `refs/heads/${branch}`).then(() => null, messageOf);
        return { address: await remoteUrlOf(directory, remote), branchRefusal };
      }),
    ),

    serve(requests.matchKnownMilestone, async ({ project, commits, milestones }) => ({
      isKnown: await isAmongMilestones(await projects.workspaceOf(project), commits, milestones),
    })),

    serve(requests.findUnpushed, async ({ project, names }) => {
      const { directory } = await projects.workspaceOf(project);
      const unpushed: string[] = [];
      for (const name of names) if (await isUnpushed(directory, name)) unpushed.push(name);
      return { names: unpushed };
    }),
  ];
}
