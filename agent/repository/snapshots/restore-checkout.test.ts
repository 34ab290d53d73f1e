import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import type { Source } from '../../../protocol/requests/index.js';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { fetchCommit, push } from '../remotes/remote.js';
import { commitWithMilestone, fastForward, restoreCheckout } from './restore-checkout.js';
import { takeSnapshot } from './snapshots.js';

const [SENT, KEPT] = ['refs/hal/sent', 'refs/hal/kept'];

const newFolder = scratchFolders();

function clones(files: Record<string, string> = { '.gitignore': '.context/\n*.local\n' }) {
  const remote = new Repository(newFolder(), { 'a.txt': 'old\n', ...files });
  return {
    remote,
    from: remote.cloneTo(join(newFolder(), 'from')),
    to: remote.cloneTo(join(newFolder(), 'to')),
  };
}

async function send(from: Repository, to: Repository, commit?: string) {
  await takeSnapshot(from.workspace, SENT);
  const branch = from.git('branch', '--show-current');
  const source = {
    commit: commit ?? from.git('rev-parse', SENT),
    ref: SENT,
    branch,
    remote: 'origin',
    node: 'n',
  };
  await push(from.directory, 'origin', source.commit, SENT);
  await fetchCommit(to.directory, source);
  return source;
}

function startFor(to: Repository, milestone: Source) {
  return commitWithMilestone(to.workspace, to.git('rev-parse', 'HEAD'), milestone);
}

test('a run arrives with its branch, commits, uncommitted files and notes, also when that is repeated', async () => {
  const { from, to } = clones();
  from.git('switch', '--quiet', '--create', 'feature');
  from.commit({ 'b.txt': 'committed\n' });
  from.write({ 'a.txt': 'edited\n', '새 파일.txt': 'loose\n', '.context/PROGRESS.md': 'notes\n' });
  to.write({ 'own.local': 'mine\n' });
  const source = await send(from, to);

  for (let attempt = 0; attempt < 2; attempt++) {
    await restoreCheckout(to.workspace, source, KEPT);
    expect(to.git('log', '--format=%H', '-1')).toBe(from.git('rev-parse', 'HEAD'));
    expect(to.git('status', '--porcelain', '--branch')).toBe(from.git('status', '--porcelain', '--branch'));
    expect(['a.txt', '.context/PROGRESS.md', 'own.local'].map((path) => to.read(path))).toEqual([
      'edited\n',
      'notes\n',
      'mine\n',
    ]);
  }
});

const DECISIONS = '.context/DECISIONS.md';

async function moveToFeature() {
  const { from, to } = clones({ [DECISIONS]: 'base\n' });
  from.git('switch', '--quiet', '--create', 'feature');
  from.commit({ 'a.txt': 'new\n' });
  return { to, source: await send(from, to) };
}

test('notes that a move to another branch replaces are in a snapshot, at each try', async () => {
  const { to, source } = await moveToFeature();

  for (const ref of [KEPT, `${KEPT}-2`]) {
    to.write({ [DECISIONS]: `before ${ref}` });
    await restoreCheckout(to.workspace, source, KEPT);
    expect([to.read(DECISIONS), to.git('show', `${ref}:${DECISIONS}`)]).toEqual(['base\n', `before ${ref}`]);
  }
});

test.each<[string, (to: Repository) => unknown]>([
  [
    'has commits on feature that',
    (to) => [to.git('switch', '-qc', 'feature'), to.commit({ 'b.txt': '' }), to.git('switch', '-q', 'main')],
  ],
  ['checked out in another worktree', (to) => to.git('worktree', 'add', '-qb', 'feature', newFolder())],
  ['in the middle of', (to) => to.write({ '.git/MERGE_HEAD': to.git('rev-parse', 'HEAD') })],
])('a move that is refused with "%s" leaves the branch and the notes alone', async (why, prepare) => {
  const { to, source } = await moveToFeature();
  prepare(to);
  to.write({ [DECISIONS]: 'mine\n' });

  await expect(restoreCheckout(to.workspace, source, KEPT)).rejects.toThrow(why);
  expect([to.git('branch', '--show-current'), to.read(DECISIONS)]).toEqual(['main', 'mine\n']);
});

test('a run on a detached HEAD arrives so, and moves no branch', async () => {
  const { from, to } = clones();
  const main = to.git('rev-parse', 'main');
  from.commit({ 'a.txt': 'new\n' });

  await restoreCheckout(to.workspace, { ...(await send(from, to)), branch: null }, KEPT);
  expect(to.git('rev-parse', 'main', 'HEAD')).toBe(`${main}\n${from.git('rev-parse', 'HEAD')}`);
  expect(to.git('status', '--porcelain')).toBe('');
});

test.each<[string, (to: Repository) => unknown]>([
  ['has uncommitted changes', (to) => to.write({ 'a.txt': 'mine\n' })],
  ['has commits that', (to) => to.commit({ 'a.txt': 'mine\n' })],
  [
    'is on other, and not on main',
    (to) => [to.git('switch', '-qc', 'other'), to.commit({ 'a.txt': 'mine\n' })],
  ],
])('a checkout that %s is left as it is', async (why, prepare) => {
  const { from, to } = clones();
  from.commit({ 'a.txt': 'new\n' });
  prepare(to);

  const source = await send(from, to, from.git('rev-parse', 'HEAD'));
  await expect(fastForward(to.workspace, source, KEPT)).rejects.toThrow(why);
  expect(to.read('a.txt')).toBe('mine\n');
});

test('a checkout that has gone further than the milestone keeps its work', async () => {
  const { from, to } = clones();
  to.commit({ 'a.txt': 'later\n' });
  to.write({ 'b.txt': 'loose\n' });

  await fastForward(to.workspace, await send(from, to, from.git('rev-parse', 'HEAD')), KEPT);
  expect([to.read('a.txt'), to.read('b.txt')]).toEqual(['later\n', 'loose\n']);
});

describe('a milestone that holds uncommitted work', () => {
  const LINES = '1\n2\n3\n4\n5\n6\n7\n8\n';
  const WORK = { 'a.txt': `${LINES}9\n`, '새 파일.txt': 'loose\n' };

  async function dirtyMilestone(...commits: Record<string, string>[]) {
    const { from, to } = clones({ 'a.txt': LINES });
    from.write({ ...WORK, '.context/PROGRESS.md': 'Status: done\n' });
    for (const files of commits) to.commit(files);
    return { to, source: await send(from, to) };
  }

  test("is not passed over for the checkout's own commits", async () => {
    const { to, source } = await dirtyMilestone({ 'other.txt': '' });

    await expect(fastForward(to.workspace, source, KEPT)).rejects.toThrow(
      'lacks its changes to a.txt, 새 파일.txt',
    );
    await expect(startFor(to, source)).rejects.toThrow('has commits of its own');
  });

  test('gives no worktree, which would start without that work', async () => {
    const { to, source } = await dirtyMilestone();
    await expect(startFor(to, source)).rejects.toThrow('were left uncommitted on node n');
  });

  test.each([
    ['as it is', [WORK]],
    ['and then rewritten', [WORK, { 'a.txt': 'rewritten\n' }]],
    ['among other changes', [{ ...WORK, 'a.txt': `0\n${WORK['a.txt']}` }]],
  ])('is no obstacle once that is committed %s', async (_how, commits) => {
    const { to, source } = await dirtyMilestone(...commits);
    const head = to.git('rev-parse', 'HEAD');

    await fastForward(to.workspace, source, KEPT);
    expect([to.git('rev-parse', 'HEAD'), await startFor(to, source)]).toEqual([head, head]);
  });
});

test("a worktree starts from a milestone that is further, but not without the checkout's own commits", async () => {
  const { from, to } = clones();
  from.commit({ 'a.txt': 'new\n' });
  const source = await send(from, to, from.git('rev-parse', 'HEAD'));
  expect(await startFor(to, source)).toBe(source.commit);

  to.commit({ 'b.txt': 'mine\n' });
  await expect(startFor(to, source)).rejects.toThrow('which lack its changes to a.txt');
});

test("an ignored file of the checkout's own is not overwritten by a committed one", async () => {
  const { from, to } = clones();
  from.commit({ '.gitignore': '.context/\n', 'settings.local': 'theirs\n' });
  to.write({ 'settings.local': 'mine\n' });

  const source = await send(from, to, from.git('rev-parse', 'HEAD'));
  await expect(fastForward(to.workspace, source, KEPT)).rejects.toThrow('settings.local');
  expect(to.read('settings.local')).toBe('mine\n');
});

test('a push that is no fast-forward is refused, and the remote keeps what it has', async () => {
  const { remote, from, to } = clones();
  from.commit({ 'a.txt': 'one\n' });
  to.commit({ 'a.txt': 'two\n' });
  await push(from.directory, 'origin', 'HEAD', 'refs/heads/shared');

  await expect(push(to.directory, 'origin', 'HEAD', 'refs/heads/shared')).rejects.toThrow('rejected');
  expect(remote.git('show', 'shared:a.txt')).toBe('one');
});
