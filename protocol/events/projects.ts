import * as z from 'zod';
import { shortCommit } from '../format.js';
import { defineEvent } from './definition.js';

export const projectReported = defineEvent({
  type: 'project.reported',
  meaning:
    "A project's PROGRESS.md has come to say done, outside any run. It is a `baseline` if it did so at first sight. `committedIn` has the commits that git may have brought the line from.",
  data: z.object({
    baseline: z.boolean(),
    commit: z.string().nullable(),
    branch: z.string().nullable(),
    committedIn: z.array(z.string()),
    summary: z.string(),
  }),
  describe: ({ baseline, summary }) =>
    `${baseline ? 'was done already' : 'PROGRESS.md says done'}${summary && `: ${summary}`}`,
});

export const projectMilestone = defineEvent({
  type: 'project.milestone',
  meaning: 'A project is complete at a commit that was checked.',
  data: z.object({
    milestoneId: z.string(),
    commit: z.string(),
    summary: z.string().nullable(),
    verified: z.boolean(),
  }),
  describe: ({ commit, summary }) => [shortCommit(commit), summary].filter(Boolean).join(': '),
});

export const projectPublished = defineEvent({
  type: 'project.published',
  meaning: "A milestone was pushed to its project's remote.",
  data: z.object({ commit: z.string(), ref: z.string(), remote: z.string() }),
  describe: ({ ref, remote }) => `${ref} at ${remote}`,
});

export const worktreeKept = defineEvent({
  type: 'worktree.kept',
  meaning: "An ended run's worktree stays, as it holds something that is nowhere else.",
  data: z.object({ directory: z.string(), why: z.string() }),
  describe: ({ directory, why }) => `${directory}: ${why}`,
});

export const worktreeRemoved = defineEvent({
  type: 'worktree.removed',
  meaning: "An ended run's worktree was cleaned up.",
  data: z.object({ directory: z.string() }),
  describe: ({ directory }) => directory,
});
