import type { WorkAccount } from '../../protocol/records/account.js';
import { oneLine } from '../../protocol/text.js';
import {
  changesOf,
  type Comparison,
  git,
  hasCommit,
  headCommit,
  headUnder,
  shownAsBinary,
  sizeOfDiff,
} from '../workspace/index.js';
import { lostTests } from './cautions/lost-tests.js';
import type { Sides } from './cautions/sides.js';
import { changedVerifyFiles } from './cautions/verify-files.js';

const MOST_COMMITS = 100;
const MOST_CAUTIONS = 30;
const MOST_BINARIES_READ = 200;
const LARGEST_READ_BYTES = 1_000_000;

export async function accountOfWork(comparison: Comparison, verify: string | null): Promise<WorkAccount> {
  const [size, commits, cautions] = await Promise.all([
    sizeOfDiff(comparison),
    commitsOf(comparison),
    cautionsOn(comparison, verify),
  ]);
  return { ...size, commits, cautions };
}

async function commitsOf({ directory, from, to }: Comparison): Promise<WorkAccount['commits']> {
  const base = await headUnder(directory, from);
  // The files as they stand are only a tree.
  const head = (await hasCommit(directory, to))
    ? await headUnder(directory, to)
    : await headCommit(directory);
  if (head === null) return [];

  const format = ['--no-commit-header', '--format=%H %s', '--reverse', `--max-count=${MOST_COMMITS}`];
  const listing = await git(directory, ['rev-list', ...format, head, ...(base ? [`^${base}`] : []), '--']);
  return [...listing.matchAll(/^([\da-f]{40,}) (.*)$/gm)].map(([, id = '', title = '']) => ({
    id,
    title: oneLine(title, 200),
  }));
}

/** Changes that could make the verify command pass without the work being right. */
async function cautionsOn(comparison: Comparison, verify: string | null): Promise<string[]> {
  const { directory, from, to } = comparison;
  const sides: Sides = {
    changes: await changesOf(comparison),
    before: (path) => read(directory, `${from}:${path}`),
    after: (path) => read(directory, `${to}:${path}`),
  };
  const files = verify === null || sides.changes.length === 0 ? [] : await changedVerifyFiles(verify, sides);
  const all = [
    ...files.map((path) => `The verify command depends on ${path}, which was changed.`),
    ...(await lostTests(sides)),
    ...(await hiddenTexts(comparison, sides)),
  ];
  return all.length > MOST_CAUTIONS
    ? [...all.slice(0, MOST_CAUTIONS), `There are ${all.length - MOST_CAUTIONS} more changes of these kinds.`]
    : all;
}

async function hiddenTexts(comparison: Comparison, sides: Sides): Promise<string[]> {
  const cautions: string[] = [];
  for (const path of (await shownAsBinary(comparison)).slice(0, MOST_BINARIES_READ)) {
    const text = await sides.after(path);
    if (text !== '' && !text.includes('\0'))
      cautions.push(`The diff leaves out the change to ${path}, a text that git is told to take for binary.`);
  }
  return cautions;
}

async function read(directory: string, name: string): Promise<string> {
  const size = await git(directory, ['cat-file', '-s', name]).then(Number, () => Infinity);
  return size > LARGEST_READ_BYTES ? '' : git(directory, ['cat-file', 'blob', name]).catch(() => '');
}
