import type { WorkAccount } from '../../protocol/records/account.js';
import { oneLine } from '../../protocol/text.js';
import {
  type Comparison,
  git,
  hasCommit,
  headCommit,
  snapshotHead,
  shownAsBinary,
  sizeOfDiff,
} from '../workspace/index.js';
import { lostTests } from './cautions/lost-tests.js';
import { type DiffSides, diffSidesOf } from './cautions/sides.js';
import { changedVerifyFiles } from './cautions/verify-files.js';

const MAX_COMMITS = 100;
const MAX_CAUTIONS = 30;
const MAX_BINARIES_READ = 200;

export async function summarizeWork(comparison: Comparison, verify: string | null): Promise<WorkAccount> {
  const [size, commits, cautions] = await Promise.all([
    sizeOfDiff(comparison),
    commitsOf(comparison),
    findCautions(comparison, verify),
  ]);
  return { ...size, commits, cautions };
}

async function commitsOf({ directory, from, to }: Comparison): Promise<WorkAccount['commits']> {
  // Before the first commit it is the empty tree.
  const base = (await hasCommit(directory, from)) ? from : null;
  // The files as they stand are only a tree.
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

/** Changes that could make the verify command pass without the work being right. */
export async function findCautions(comparison: Comparison, verify: string | null): Promise<string[]> {
  const sides = await diffSidesOf(comparison);
  const files = verify === null || sides.changes.length === 0 ? [] : await changedVerifyFiles(verify, sides);
  const all = [
    ...files.map((path) => `The verify command depends on ${path}, which was changed.`),
    ...(await lostTests(sides)).map(({ caution }) => caution),
    ...(await textsMarkedBinary(comparison, sides)),
  ];
  return all.length > MAX_CAUTIONS
    ? [...all.slice(0, MAX_CAUTIONS), `There are ${all.length - MAX_CAUTIONS} more changes of these kinds.`]
    : all;
}

async function textsMarkedBinary(comparison: Comparison, sides: DiffSides): Promise<string[]> {
  const cautions: string[] = [];
  for (const path of (await shownAsBinary(comparison)).slice(0, MAX_BINARIES_READ)) {
    const text = await sides.after(path);
    if (text !== '' && !text.includes('\0'))
      cautions.push(`The diff leaves out the change to ${path}, a text that git is told to take for binary.`);
  }
  return cautions;
}
