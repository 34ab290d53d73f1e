import { expect, test } from '@jest/globals';
import { Repository } from '../../test/support/repository.js';
import { scratchFolders } from '../../test/support/scratch.js';
import { pinFiles } from '../workspace/index.js';
import { mergeBranch } from './merging.js';

const BRANCH = 'hal/plan-p';

const newFolder = scratchFolders();

/** Gives a task whose changes conflict with the plan's branch, and the merge that follows its `done`. */
function conflicting() {
  const task = new Repository(newFolder(), { 'a.bin': '\0base', 'gone.txt': 'base\n', 'text.txt': 'base\n' });
  task.git('switch', '--quiet', '--create', BRANCH);
  task.git('rm', '--quiet', 'gone.txt');
  task.commit({ 'a.bin': '\0theirs', 'text.txt': 'theirs\n' });
  task.git('switch', '--quiet', '--create', 'hal/run-r', 'main');
  task.commit({ 'a.bin': '\0ours', 'gone.txt': 'ours\n', 'text.txt': 'ours\n' });

  let attempts = 0;
  async function sayDone() {
    const { commit } = await pinFiles(task.workspace, `refs/hal/check-${++attempts}`);
    return mergeBranch(task.workspace, { branch: BRANCH, commit, keepAs: `refs/hal/work-${attempts}` });
  }
  return { task, sayDone };
}

test('a conflict without markers stands until its file is changed or marked as resolved', async () => {
  const { task, sayDone } = conflicting();
  const all = { outcome: 'conflict', files: ['a.bin', 'gone.txt', 'text.txt'] };
  expect([await sayDone(), await sayDone()]).toEqual([all, all]);

  task.write({ 'text.txt': 'ours and theirs\n' });
  expect(await sayDone()).toEqual({ outcome: 'conflict', files: ['a.bin', 'gone.txt'] });

  task.git('add', 'a.bin');
  expect(await sayDone()).toEqual({ outcome: 'conflict', files: ['gone.txt'] });

  task.git('rm', '--quiet', 'gone.txt');
  expect(await sayDone()).toMatchObject({ outcome: 'merged', needsVerify: true });
  expect(task.git('ls-tree', '--name-only', 'HEAD')).toBe('a.bin\ntext.txt');
  expect(task.git('rev-parse', 'HEAD^2')).toBe(task.git('rev-parse', BRANCH));
});

test('markers that were committed still count', async () => {
  const { task, sayDone } = conflicting();
  await sayDone();
  task.commit({});

  expect(await sayDone()).toEqual({ outcome: 'conflict', files: ['text.txt'] });
});
