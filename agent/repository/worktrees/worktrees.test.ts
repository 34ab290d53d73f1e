import { existsSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { Workshop } from '../../../test/support/workshop.js';

const newFolder = scratchFolders();

async function keptWorktree(project: Repository) {
  const workshop = new Workshop(newFolder());
  const run = await workshop.begin(project, { isWorktree: true });
  await run.turn(() => run.checkout.write({ 'new.txt': 'new\n' }));
  await run.end((await run.result()).commit);
  workshop.worktrees.leave('r1');
  await workshop.worktrees.sweep();
  expect(existsSync(run.checkout.directory)).toBe(true);
  return { directory: run.checkout.directory, sweep: () => workshop.worktrees.sweep() };
}

test('a branch that a person deletes after a squash merge stays deleted, and its worktree goes', async () => {
  const project = new Repository(newFolder());
  const { directory, sweep } = await keptWorktree(project);
  project.git('merge', '--squash', 'hal/run-r1');
  project.git('branch', '-D', 'hal/run-r1');

  await sweep();
  expect(project.git('branch', '--list', 'hal/*')).toBe('');
  expect(existsSync(directory)).toBe(false);
});

test('a merged worktree goes although git has collected a branch that it had borrowed', async () => {
  const project = new Repository(newFolder());
  project.git('branch', 'old', project.git('commit-tree', '-m', 'Old', 'HEAD^{tree}'));
  const { directory, sweep } = await keptWorktree(project);
  project.git('merge', '--ff-only', 'hal/run-r1');
  project.git('branch', '-D', 'old');
  project.git('gc', '--quiet', '--prune=now');

  await sweep();
  expect(existsSync(directory)).toBe(false);
});
