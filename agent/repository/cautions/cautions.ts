import { type Comparison, shownAsBinary } from '../git/index.js';
import { type DiffSides, diffSidesOf } from './diff-sides.js';
import { lostTests } from './lost-tests.js';
import { changedVerifyFiles } from './verify-files.js';

const MAX_CAUTIONS = 30;
const MAX_BINARIES_READ = 200;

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
