import { changesOf, type Comparison, git, type PathChange } from '../git/index.js';

const MAX_READ_BYTES = 1_000_000;

/** Reads files before and after a diff. A missing or oversized file reads as empty. */
export interface DiffSides {
  changes: PathChange[];
  before(path: string): Promise<string>;
  after(path: string): Promise<string>;
}

async function read(directory: string, name: string): Promise<string> {
  const size = await git(directory, ['cat-file', '-s', name]).then(Number, () => Infinity);
  return size > MAX_READ_BYTES ? '' : git(directory, ['cat-file', 'blob', name]).catch(() => '');
}

export async function diffSidesOf(comparison: Comparison): Promise<DiffSides> {
  const { directory, from, to } = comparison;
  return {
    changes: await changesOf(comparison),
    before: (path) => read(directory, `${from}:${path}`),
    after: (path) => read(directory, `${to}:${path}`),
  };
}
