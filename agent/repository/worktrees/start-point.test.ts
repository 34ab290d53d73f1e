import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { Workshop } from '../../../test/support/workshop.js';
import { requireFreeBranch, resolveBase } from './start-point.js';

const newFolder = scratchFolders();
const remote = new Repository(newFolder());
remote.git('branch', 'theirs');
const project = remote.cloneTo(newFolder());
project.git('tag', '--annotate', '--message=One', 'v1');
project.git('switch', '--create', 'fix/login');
project.commit({ 'a.txt': '' });
remote.commit({ 'b.txt': '' });
remote.git('branch', 'newer');

test.each([
  ['main', project, 'main'],
  ['v1', project, 'main'],
  ['HEAD~1', project, 'main'],
  ['origin/main', remote, 'main'],
  ['origin/main~1', remote, 'main~1'],
  ['newer', remote, 'newer'],
])("the base %s is found, and fetched first if it is a remote's", async (base, repository, name) => {
  expect(await resolveBase(project.directory, base)).toBe(repository.git('rev-parse', name));
});

test.each(['mian', 'origin/nothing', '--all', 'a b', 'HEAD:a.txt'])(
  'the base %j is unknown',
  async (base) => {
    await expect(resolveBase(project.directory, base)).rejects.toMatchObject({
      code: 'unknown_base',
      message: expect.stringContaining(`"${base}"`),
    });
  },
);

test.each([
  ...['main', 'fix', 'fix/login/more', 'theirs'].map((name) => [name, 'branch_taken']),
  ...['a b', 'a..b', '-x', 'HEAD', '@', 'x.lock', ''].map((name) => [name, 'bad_request']),
])('the branch %j is refused with %s', async (branch, code) => {
  await expect(requireFreeBranch(project.directory, branch)).rejects.toMatchObject({ code });
});

test("a named branch gets the result, and is no second run's", async () => {
  const workshop = new Workshop(newFolder());
  const order = { isWorktree: true, newBranch: 'fix/로그인' };
  const run = await workshop.begin(project, order);
  await run.turn(() => run.checkout.write({ 'c.txt': '' }));

  expect(await run.result()).toMatchObject({
    branch: 'fix/로그인',
    commit: project.git('rev-parse', 'fix/로그인'),
  });
  await expect(workshop.begin(project, { ...order, runId: 'r2' })).rejects.toMatchObject({
    code: 'branch_taken',
  });
  expect(existsSync(join(workshop.folder, 'worktrees/r2'))).toBe(false);
});
