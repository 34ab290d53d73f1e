import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { Workshop } from '../../../test/support/workshop.js';
import { mergeBranch } from './merging.js';

const BRANCH = 'hal/plan-p';

const newFolder = scratchFolders();

/** Gives a task whose changes conflict with the plan's branch, and the merge that follows its `done`. */
async function conflicting() {
  const task = new Repository(newFolder(), { 'a.bin': '\0base', 'gone.txt': 'base\n', 'text.txt': 'base\n' });
  task.git('switch', '--quiet', '--create', BRANCH);
  task.git('rm', '--quiet', 'gone.txt');
  task.commit({ 'a.bin': '\0theirs', 'text.txt': 'theirs\n' });
  task.git('switch', '--quiet', '--create', 'hal/run-r', 'main');
  task.commit({ 'a.bin': '\0ours', 'gone.txt': 'ours\n', 'text.txt': 'ours\n' });

  const run = await new Workshop(newFolder()).begin(task);
  async function sayDone() {
    const result = await run.result();
    if (result.outcome === 'refused') return result;
    return mergeBranch(task.workspace, { branch: BRANCH, commit: result.commit, env: {} });
  }
  return { task, sayDone };
}

test('a conflict without markers stands until the session has resolved it and committed', async () => {
  const { task, sayDone } = await conflicting();
  const unfinished = { outcome: 'refused', summary: 'a `git merge` is unfinished' };
  expect(await sayDone()).toEqual({ outcome: 'conflict', files: ['a.bin', 'gone.txt', 'text.txt'] });
  expect(await sayDone()).toMatchObject(unfinished);

  task.write({ 'text.txt': 'ours and theirs\n' });
  task.git('add', 'a.bin', 'text.txt');
  task.git('rm', '--quiet', 'gone.txt');
  expect(await sayDone()).toMatchObject(unfinished);

  task.git('commit', '--no-edit');
  expect(await sayDone()).toMatchObject({
    outcome: 'merged',
    commit: task.git('rev-parse', 'HEAD'),
    needsVerify: false,
  });
  expect(task.git('ls-tree', '--name-only', 'HEAD')).toBe('a.bin\ntext.txt');
  expect(task.git('rev-parse', 'HEAD^2')).toBe(task.git('rev-parse', BRANCH));
});

test('markers that were committed still count', async () => {
  const { task, sayDone } = await conflicting();
  await sayDone();
  task.commit({});

  expect(await sayDone()).toEqual({ outcome: 'conflict', files: ['text.txt'] });
});
