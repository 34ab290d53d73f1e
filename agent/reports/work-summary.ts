import type { WorkSummary } from '../../protocol/records/work.js';
import { oneLine } from '../../protocol/text.js';
import { findCautions } from '../repository/cautions/index.js';
import { type Comparison, git, hasCommit, headCommit, sizeOfDiff } from '../repository/git/index.js';
import { snapshotHead } from '../repository/snapshots/index.js';

const MAX_COMMITS = 100;

export async function summarizeWork(comparison: Comparison, verify: string | null): Promise<WorkSummary> {
  const [size, commits, cautions] = await Promise.all([
    sizeOfDiff(comparison),
    commitsOf(comparison),
    findCautions(comparison, verify),
  ]);
  return { ...size, commits, cautions };
}

async function commitsOf({ directory, from, to }: Comparison): Promise<WorkSummary['commits']> {
  // Before the first commit, `from` is the empty tree.
  const base = (await hasCommit(directory, from)) ? from : null;
  // For uncommitted work, `to` is a tree and not a commit.
  const head = (await hasCommit(directory, to))
    ? await snapshotHead(directory, to)
    : await headCommit(directory);
  if (head === null) return [];

  const format = ['--no-commit-header', '--format=%H %s', '--reverse', `--max-count=${MAX_COMMITS}`];
  const listing = await git(directory, ['rev-list', ...format, head, ...(base ? [`^${base}`] : []), '--']);
  return [...listing.matchAll(/^([\da-f]{40,}) (.*)$/gm)].map(([, id = '', title = '']) => ({
    id,
    title: oneLine(title, 200),
  }));
}
