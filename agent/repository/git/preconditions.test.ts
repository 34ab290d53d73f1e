import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from '@jest/globals';
import { findOnPath } from '../../../platform/files.js';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { Workshop } from '../../../test/support/workshop.js';
import { requireFilters } from './preconditions.js';

const newFolder = scratchFolders();
const { PATH } = process.env;

afterEach(() => void (process.env.PATH = PATH));

function withFilter(attributes: string, clean?: string) {
  const project = new Repository(newFolder(), { 'deep/.gitattributes': attributes });
  if (clean) project.git('config', 'filter.crypt.clean', clean);
  return project;
}

test.each([
  ['whose program is there', '*.bin filter=crypt\n', 'cat %f'],
  ['that is not set up, as git passes over it', '*.bin filter=crypt\n', undefined],
  ['that is commented out', '# *.bin filter=crypt\n', 'no-such-program'],
  ['whose command is a script', '*.bin filter=crypt\n', 'if true; then cat; fi'],
])('a filter %s is no obstacle', async (_name, attributes, clean) => {
  await expect(requireFilters(withFilter(attributes, clean).directory, 'HEAD')).resolves.toBeUndefined();
});

test.each(['no-such-program', '"no-such-program" clean', './no-such-program'])(
  'the missing program of %s is named, and no worktree or branch is left',
  async (clean) => {
    const [project, workshop] = [withFilter('*.bin filter=crypt\r\n', clean), new Workshop(newFolder())];

    await expect(workshop.begin(project, { isWorktree: true })).rejects.toMatchObject({
      code: 'missing_program',
      message: expect.stringMatching(/"crypt", and its program \S*no-such-program is not installed/),
    });
    expect([project.git('branch'), existsSync(join(workshop.folder, 'worktrees/r1'))]).toEqual([
      '* main',
      false,
    ]);
  },
);

test('LFS needs its program, and to be set up', async () => {
  const { directory } = withFilter('*.bin filter=lfs diff=lfs -text\n');
  const [programs, git] = [newFolder(), findOnPath('git') ?? ''];
  symlinkSync(git, join(programs, 'git'));
  process.env.PATH = programs;
  await expect(requireFilters(directory, 'HEAD')).rejects.toThrow('git-lfs is not installed');

  symlinkSync(git, join(programs, 'git-lfs'));
  await expect(requireFilters(directory, 'HEAD')).rejects.toThrow('is not set up');
});
