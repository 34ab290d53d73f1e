import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { Workshop } from '../../../test/support/workshop.js';
import { reasonToKeep, recordInitialIgnored } from './unsaved-work.js';

const newFolder = scratchFolders();

async function reasonAfterWriting(path: string) {
  const ignored = ['data/', 'out/', 'node_modules/', '.context/', '.opencode/'];
  const repository = new Repository(newFolder(), { '.gitignore': ignored.join('\n') });
  const workshop = new Workshop(newFolder());
  const { place, checkout } = await workshop.begin(repository, { isWorktree: true });
  checkout.write({ 'data/seed.csv': 'from setup' });
  await recordInitialIgnored(place);

  checkout.write({ [path]: 'from the session' });
  return reasonToKeep({ ...place, repository: repository.directory }, checkout.git('rev-parse', 'HEAD'), () =>
    workshop.ownership.peek(place),
  );
}

test.each(['data/results.csv', 'data/deep/결과.csv', 'data/seed.csv', 'out/report.pdf'])(
  'a worktree stays for %s',
  async (path) => {
    expect(await reasonAfterWriting(path)).toBe(`it has ignored files that are nowhere else: ${path}`);
  },
);

test.each([
  'node_modules/a/index.js',
  'data/__pycache__/a',
  '.context/PROGRESS.md',
  '.opencode/package.json',
])('neither %s nor what setup made keeps it', async (path) => {
  expect(await reasonAfterWriting(path)).toBeUndefined();
});
