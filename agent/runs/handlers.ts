import * as requests from '../../protocol/requests/index.js';
import { type RequestHandler, serve } from '../link/index.js';
import {
  currentBranch,
  headCommit,
  requireFilters,
  requireFullHistory,
  resolveCommit,
} from '../repository/git/index.js';
import { notesDescribeWork } from '../repository/notes/index.js';
import { describeChanges } from '../repository/snapshots/index.js';
import { exportWork, requireFreeBranch, resolveBase } from '../repository/worktrees/index.js';
import type { RunHandlerDeps } from './deps.js';
import { pruneRun } from './pruning.js';

export function runHandlers(deps: RunHandlerDeps): RequestHandler[] {
  const { projects, runs, sessions, jobs, ownership, worktrees } = deps;
  return [
    serve(requests.describeWorkspace, async ({ project, writes, base, branch }) => {
      const workspace = await projects.workspaceOf(project);
      const { directory } = workspace;
      const [commit, headBranch, personal, hasNotes] = await Promise.all([
        headCommit(directory),
        currentBranch(directory),
        writes ? ownership.personalPaths(workspace) : [],
        notesDescribeWork(workspace),
        writes && requireFullHistory(directory),
        branch !== null && requireFreeBranch(directory, branch),
      ]);
      // Use a base that is known locally, to answer fast. The run fetches again when it begins.
      const start =
        base === null
          ? commit
          : ((await resolveCommit(directory, base)) ?? (await resolveBase(directory, base)));
      if (writes && start !== null) await requireFilters(directory, start);
      return {
        dirty: personal.length > 0,
        hasNotes,
        head: commit === null ? null : { commit, branch: headBranch },
        worktreePattern: worktrees.directoryFor(requests.ANY_RUN, workspace),
      };
    }),

    serve(requests.readRoles, ({ project }) => ({ files: projects.roleFilesOf(project) })),

    serve(requests.describeChanges, async ({ project, runId, tree, time }) => {
      const place = runId === undefined ? null : runs.placeOf(runId);
      const start = runId === undefined ? null : requests.snapshotRef(runId, 'start');
      const workspace = place ?? (await projects.workspaceOf(project));
      return { text: await describeChanges(workspace, { tree: tree ?? start, time }) };
    }),

    serve(requests.examineSession, async ({ project, sessionId }) => {
      const workspace = await projects.workspaceOf(project);
      return {
        seemsInUse: await sessions.seemsInUseElsewhere({ id: sessionId, directory: workspace.directory }),
        dirty: (await ownership.personalPaths(workspace)).length > 0,
      };
    }),

    serve(requests.takeSnapshot, async ({ label, sessionId, ...run }) => {
      const place = { ...runs.admit(run), runId: run.runId };
      const { head, tree } = await ownership.snapshot(place, label);
      // A failure is harmless: the branch is exported again with the result.
      await exportWork(place.directory).catch(() => {});
      const sessionTree = sessionId === undefined ? null : sessions.treeLeftBy(sessionId);
      return {
        branch: await currentBranch(place.directory),
        baseCommit: head,
        tree,
        dirty: false,
        sessionTree,
      };
    }),

    serve(requests.pruneSnapshots, async ({ project, ...order }) => ({
      unlanded: await pruneRun(await projects.workspaceOf(project), order),
    })),

    serve(requests.startJob, ({ jobId, command, timeoutMs, ...run }) => {
      const { project, directory } = runs.admit(run);
      jobs.start({ id: jobId, runId: run.runId, project, directory, command, timeoutMs });
      return {};
    }),

    serve(requests.cancelJob, async ({ jobId }) => {
      await jobs.cancel(({ id }) => id === jobId);
      return {};
    }),
  ];
}
