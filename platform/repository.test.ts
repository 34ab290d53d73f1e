import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Repository } from '../test/support/repository.js';
import { scratchFolders } from '../test/support/scratch.js';
import { resolveRepository } from './repository.js';

const newFolder = scratchFolders();
const repository = new Repository(newFolder('내 project'), { 'src/a.txt': '' });
const { directory } = repository;

test('every way to name a repository gives its real path', async () => {
  const link = join(newFolder(), 'link');
  symlinkSync(directory, link);
  for (const path of [directory, `${directory}/`, link])
    expect(await resolveRepository(path)).toBe(directory);
});

test('a linked worktree and a repository with no commit are accepted', async () => {
  const [linked, empty] = [newFolder(), new Repository(newFolder(), null).directory];
  repository.git('worktree', 'add', '--quiet', '--detach', linked);
  for (const path of [linked, empty]) expect(await resolveRepository(path)).toBe(path);
});

test.each([
  ['a missing folder', join(directory, 'missing'), 'There is no directory'],
  ['a file', join(directory, 'src/a.txt'), 'There is no directory'],
  ['a plain folder', newFolder(), 'is not a git repository'],
  ['a folder in a repository', join(directory, 'src'), `lies inside the one at ${directory}`],
  ['a git folder', join(directory, '.git'), 'is a bare repository, or a git folder'],
])('%s is refused', async (_name, path, message) => {
  await expect(resolveRepository(path)).rejects.toMatchObject({
    code: 'bad_directory',
    message: expect.stringContaining(message),
  });
});
