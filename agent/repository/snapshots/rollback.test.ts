import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { snapshotRef } from '../../../protocol/requests/index.js';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { rollBack } from './rollback.js';
import { takeSnapshot } from './snapshots.js';

const newFolder = scratchFolders();
const KEPT = snapshotRef('r1', 'rejected');

async function begun(files?: Record<string, string> | null, uncommitted: Record<string, string> = {}) {
  const repository = new Repository(newFolder(), files);
  repository.write({ '.git/info/exclude': '.context/\n', ...uncommitted });
  await takeSnapshot(repository.workspace, snapshotRef('r1', 'start'));
  const branch = repository.git('branch', '--show-current');
  return {
    repository,
    undo: () => rollBack(repository.workspace, { runId: 'r1', label: 'rejected', branch }),
  };
}

test('uncommitted work is put back with no commit, and the notes too', async () => {
  const { repository, undo } = await begun(
    { 'a.txt': 'a', 'b.txt': 'b' },
    { 'a.txt': 'mine', '.context/PROGRESS.md': 'before' },
  );
  repository.write({ 'a.txt': 'its', 'new/c.txt': 'c', '.context/PROGRESS.md': 'Status: done' });
  rmSync(join(repository.directory, 'b.txt'));

  expect(await undo()).toBeNull();
  expect(repository.git('status', '--porcelain')).toBe('M a.txt');
  expect([repository.read('a.txt'), repository.read('.context/PROGRESS.md')]).toEqual(['mine', 'before']);
  expect(repository.git('show', `${KEPT}:new/c.txt`)).toBe('c');
});

test('commits are undone by one new commit, however often it is asked for', async () => {
  const { repository, undo } = await begun();
  repository.commit({ 'README.md': 'its', 'a.txt': 'a' });
  const commit = await undo();

  expect(await undo()).toBe(commit);
  expect(repository.git('log', '--format=%s')).toBe('Roll back run r1\nA commit\nA commit');
  expect(repository.git('diff', 'HEAD~2') + repository.git('status', '--porcelain')).toBe('');
  expect(repository.git('show', `${KEPT}:a.txt`)).toBe('a');
});

test('the first commit of a repository is undone too', async () => {
  const { repository, undo } = await begun(null);
  repository.commit({ 'a.txt': 'a' });
  await undo();
  expect([repository.has('a.txt'), repository.git('ls-tree', 'HEAD')]).toEqual([false, '']);
});

test('an ignored file stays, also if the run has stopped ignoring it', async () => {
  const { repository, undo } = await begun({ '.gitignore': '.env\n' }, { '.env': 'mine' });
  repository.commit({ '.gitignore': '' });
  await undo();
  expect([repository.read('.env'), repository.git('status', '--porcelain')]).toEqual(['mine', '']);
});

test('nothing changes in the middle of a merge', async () => {
  const { repository, undo } = await begun();
  repository.write({ 'README.md': 'its', '.git/MERGE_HEAD': repository.git('rev-parse', 'HEAD') });
  await expect(undo()).rejects.toThrow(/merge/);
  expect(repository.read('README.md')).toBe('its');
});

test('nothing changes on another branch than the run began on, or under a locked index', async () => {
  const { repository, undo } = await begun();
  repository.git('switch', '--quiet', '--create', 'feature');
  repository.commit({ 'a.txt': 'a' });
  await expect(undo()).rejects.toThrow('is now on feature');

  repository.git('switch', '--quiet', '-');
  repository.write({ 'b.txt': 'b', '.git/index.lock': '' });
  await expect(undo()).rejects.toThrow('index is locked');
  expect([repository.read('b.txt'), repository.git('show', 'feature:a.txt')]).toEqual(['b', 'a']);
});
