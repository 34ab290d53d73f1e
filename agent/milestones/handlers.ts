import { messageOf } from '../../protocol/errors.js';
import * as requests from '../../protocol/requests.js';
import { type RequestHandler, serve } from '../link/index.js';
import type { Masker } from '../secrets/index.js';
import {
  addressOf,
  headUnder,
  isUnpushed,
  markCarried,
  type Projects,
  push,
  refuseSecrets,
} from '../workspace/index.js';
import { isAmongMilestones } from './committed-done.js';

/** Gives the reason if the branch is left as it is. */
async function pushBranch(
  directory: string,
  remote: string,
  commit: string,
  branch: string,
): Promise<string | null> {
  if ((await headUnder(directory, commit)) !== commit)
    return `The milestone holds uncommitted changes, so ${branch} was not pushed.`;
  return push(directory, remote, commit, `refs/heads/${branch}`).then(() => null, messageOf);
}

export function milestoneHandlers(projects: Projects, masker: Masker): RequestHandler[] {
  return [
    serve(requests.publishMilestone, async ({ project, commit, ref, remote, allowed, branch }) => {
      const workspace = await projects.workspaceOf(project);
      const { directory } = workspace;
      await refuseSecrets({ directory, project }, commit, { remote, allowed }, masker);
      await push(directory, remote, commit, ref);
      await markCarried(workspace, commit);

      const branchRefusal = branch === null ? null : await pushBranch(directory, remote, commit, branch);
      return { address: await addressOf(directory, remote), branchRefusal };
    }),

    serve(requests.recognizeDone, async ({ project, commits, milestones }) => ({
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
