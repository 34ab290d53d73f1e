import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { failWithFullDisk } from '../../../test/support/failures.js';
import { Repository, workspaceIn } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { filesIn } from '../../../test/support/workshop.js';
import { looksDirty, takeSnapshot, withSnapshotError, workTree } from './snapshots.js';

const REF = 'refs/hal/runs/r1/start';
const NOTES = '.context/PROGRESS.md';

const newFolder = scratchFolders();
const newRepository = (files?: Record<string, string> | null) =>
  new Repository(newFolder('내 project'), files);

function asCommitted(repository: Repository) {
  return { head: repository.git('rev-parse', 'HEAD'), tree: repository.git('rev-parse', 'HEAD^{tree}') };
}

describe('takeSnapshot', () => {
  test('holds the files as they stand, and leaves the branch and the index alone', async () => {
    const repository = newRepository({ '.gitignore': '*.log\n.context/\n', 'a.txt': 'old', 'gone.txt': '' });
    repository.write({ 'a.txt': 'staged' });
    repository.git('add', 'a.txt');
    repository.write({ 'a.txt': 'edited', '새 폴더/새 파일.txt': '', 'build.log': '', [NOTES]: 'notes' });
    rmSync(join(repository.directory, 'gone.txt'));
    const head = repository.git('rev-parse', 'HEAD');
    const index = () => readFileSync(join(repository.directory, '.git/index'));
    const indexBefore = index();

    const beginning = await takeSnapshot(repository.workspace, REF);

    expect(beginning).toMatchObject({ head, commit: repository.git('rev-parse', REF) });
    expect(filesIn(repository, REF)).toEqual([NOTES, '.gitignore', 'a.txt', '새 폴더/새 파일.txt']);
    expect(filesIn(repository, beginning.tree)).not.toContain(NOTES);
    expect(repository.git('show', `${REF}:a.txt`)).toBe('edited');
    expect(repository.git('rev-parse', 'main', `${REF}^`)).toBe(`${head}\n${head}`);
    expect(index()).toEqual(indexBefore);
    expect(repository.read('a.txt')).toBe('edited');
  });

  test('works with no commit yet', async () => {
    const repository = newRepository(null);
    repository.write({ 'a.txt': '' });

    const beginning = await takeSnapshot(repository.workspace, REF);

    expect(beginning).toMatchObject({ head: null });
    expect(filesIn(repository, REF)).toEqual(['a.txt']);
    expect(repository.git('branch', '--list')).toBe('');
  });

  test('works on a detached HEAD, with no user and no signing key', async () => {
    const repository = newRepository();
    repository.git('checkout', '--quiet', '--detach');
    repository.git('config', 'user.useConfigOnly', 'true');
    repository.git('config', 'commit.gpgSign', 'true');

    expect(await takeSnapshot(repository.workspace, REF)).toMatchObject(asCommitted(repository));
    expect(repository.git('log', '-1', '--format=%an, %cn', REF)).toBe('Hal-o-swarm, Hal-o-swarm');
  });

  test('in a linked worktree, holds the files of that worktree', async () => {
    const [repository, linked] = [newRepository(), newFolder()];
    repository.git('worktree', 'add', '--quiet', '-b', 'side', linked);
    repository.write({ 'in-main.txt': '' });
    rmSync(join(linked, 'README.md'));

    await takeSnapshot(workspaceIn(linked), REF);
    expect(filesIn(repository, REF)).toEqual([]);
  });

  test('holds the edits to a tracked .context/, which do not make the tree dirty', async () => {
    const repository = newRepository({ 'a.txt': '', [NOTES]: 'old' });
    repository.write({ [NOTES]: 'new' });

    const { tree } = await takeSnapshot(repository.workspace, REF);
    expect(filesIn(repository, tree)).toEqual(['a.txt']);
    expect(await looksDirty(repository.workspace)).toBe(false);
    expect(repository.git('show', `${REF}:${NOTES}`)).toBe('new');
  });
});

test('a full disk is retried, and named', async () => {
  await expect(withSnapshotError('/app', failWithFullDisk)).rejects.toMatchObject({
    retryable: true,
    hint: 'Free some space on the disk of /app.',
  });
});

test('a failure is snapshot_failed, with its cause', async () => {
  const repository = newRepository(null);
  repository.write({ '.git/index': 'damaged' });

  await expect(takeSnapshot(repository.workspace, REF)).rejects.toMatchObject({
    code: 'snapshot_failed',
    message: expect.stringContaining(`${repository.directory} failed: git `),
  });
});

test('the work tree changes with the files, and not with the notes', async () => {
  const repository = newRepository();
  const committed = repository.git('rev-parse', 'HEAD^{tree}');

  repository.write({ [NOTES]: 'notes' });
  expect(await workTree(repository.workspace)).toBe(committed);
  repository.write({ 'new.txt': '' });
  expect(await workTree(repository.workspace)).not.toBe(committed);
});

test.each([
  ['a sparse checkout', ['sparse-checkout', 'set', 'kept']],
  ['a nested repository with no commit', ['init', '--quiet', 'nested']],
  ['core.safecrlf', ['config', 'core.safecrlf', 'true']],
  ['a file marked assume-unchanged', ['update-index', '--assume-unchanged', 'a.txt']],
  ['a file marked skip-worktree', ['update-index', '--skip-worktree', 'a.txt']],
])('a snapshot holds the edits, in spite of %s', async (_name, setUp) => {
  const repository = newRepository({ 'a.txt': 'old', 'far/b.txt': '' });
  repository.git('config', 'core.autocrlf', 'input');
  repository.git(...setUp);
  repository.write({ 'a.txt': 'edited\r\n', [NOTES]: 'notes' });

  const { commit } = await takeSnapshot(repository.workspace, REF);
  expect(repository.git('show', `${commit}:a.txt`)).toBe('edited');
  expect(filesIn(repository, commit)).toEqual([NOTES, 'a.txt', 'far/b.txt']);
});

test('with another context folder, that one holds the notes and .context/ is work', async () => {
  const repository = newRepository({ '.gitignore': 'notes/\n' });
  const workspace = workspaceIn(repository.directory, 'notes/agent');
  repository.write({ 'notes/agent/PROGRESS.md': 'notes' });

  expect(await takeSnapshot(workspace, REF)).toMatchObject(asCommitted(repository));
  expect(filesIn(repository, REF)).toEqual(['.gitignore', 'notes/agent/PROGRESS.md']);

  repository.write({ [NOTES]: 'work' });
  expect(await looksDirty(workspace)).toBe(true);
  expect(filesIn(repository, await workTree(workspace))).toEqual([NOTES, '.gitignore']);
});
