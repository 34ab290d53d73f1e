import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { Repository, workspaceIn } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { ContextFolder } from './context-folder.js';
import { SessionNotes } from './session-notes.js';

const PROGRESS = '.context/PROGRESS.md';
const TASK = '.context/CURRENT_TASK.md';

const newFolder = scratchFolders();

function withNotes(progress: string | Buffer, task: string, directory = newFolder()) {
  mkdirSync(join(directory, '.context'));
  writeFileSync(join(directory, PROGRESS), progress);
  writeFileSync(join(directory, TASK), task);
  return new ContextFolder(workspaceIn(directory));
}

describe('report', () => {
  test.each([
    ['', '', 'in_progress', 'Last words.'],
    ['Status: done', 'Status: in_progress', 'done', 'Last words.'],
    ['Status: done', 'Status: done', 'done', 'Last words.'],
    ['Status: in_progress', 'Status: done', 'task_done', 'Last words.'],
    ['Status: blocked: no key', 'Status: done', 'blocked', 'no key'],
    ['Status: done', 'Status: blocked', 'blocked', 'Last words.'],
  ])('%j and %j give %s', (progress, task, status, summary) => {
    expect(withNotes(progress, task).report('Last\nwords.')).toEqual({ status, summary });
  });

  test('with no last words, the summary is the first note', () => {
    const context = withNotes('# Progress\n\nStatus: done\n\nAdded the flag.\n', '');
    expect(context.report('').summary).toBe('Added the flag.');
  });

  test('notes that are missing or cannot be read count as in progress', () => {
    const directory = newFolder();
    mkdirSync(join(directory, PROGRESS), { recursive: true });
    expect(new ContextFolder(workspaceIn(directory)).report('')).toEqual({
      status: 'in_progress',
      summary: '',
    });
  });
});

describe('prepareForSession', () => {
  test('makes blank notes, and hides them from git once', async () => {
    const repository = new Repository(newFolder('내 project'), null);
    repository.write({ '.git/info/exclude': '*.log' });
    const context = new ContextFolder(repository.workspace);

    await context.prepareForSession();
    await context.prepareForSession();

    for (const file of [PROGRESS, TASK]) expect(repository.read(file)).toContain('Status: in_progress');
    expect([context.hasNotes(), context.currentTask()]).toEqual([false, null]);
    expect(repository.read('.git/info/exclude')).toBe('*.log\n/.context/\n');
    expect(repository.git('status', '--porcelain')).toBe('');
  });

  test('resets both status lines, keeps the notes, and does not hide a tracked folder', async () => {
    const repository = new Repository(newFolder(), {
      [PROGRESS]: 'Status: done\r\n\r\nHalf way.\r\n',
      [TASK]: 'Status: done\n\nWrite the parser.\n',
    });
    const context = new ContextFolder(repository.workspace);

    await context.prepareForSession();

    expect(repository.read(PROGRESS)).toBe('Status: in_progress\r\n\r\nHalf way.\r\n');
    expect(context.report('').status).toBe('in_progress');
    expect([context.hasNotes(), context.currentTask()]).toEqual([true, 'Write the parser.']);
    expect(repository.read('.git/info/exclude')).not.toContain('.context');
  });

  test('hides the folder in a linked worktree', async () => {
    const [repository, linked] = [new Repository(newFolder()), newFolder()];
    repository.git('worktree', 'add', '--quiet', '--detach', linked);

    await new ContextFolder(workspaceIn(linked)).prepareForSession();

    expect(repository.git('-C', linked, 'status', '--porcelain', '--ignored')).toBe('!! .context/');
  });

  const utf16 = () => Buffer.from('\ufeffStatus: done\r\n\r\n파서를 끝냈다.\r\n', 'utf16le');

  test.each([
    ['UTF-16LE', utf16()],
    ['UTF-16BE', utf16().swap16()],
  ])('reads and resets notes in %s', async (_name, bytes) => {
    const context = withNotes(bytes, '', new Repository(newFolder(), null).directory);
    expect(context.report('')).toEqual({ status: 'done', summary: '파서를 끝냈다.' });

    await context.prepareForSession();
    expect(context.report('')).toEqual({ status: 'in_progress', summary: '파서를 끝냈다.' });
  });
});

test('a new prompt cancels both a done and a blocked', () => {
  const context = withNotes('Status: done', 'Status: blocked: no key');
  context.clearReport();
  expect(context.report('').status).toBe('in_progress');
});

test('notes in an encoding that Hal does not know keep their bytes', () => {
  const directory = newFolder();
  const hangulInCp949 = Buffer.from('c7d1b1db', 'hex');
  withNotes(Buffer.concat([Buffer.from('Status: blocked\n'), hangulInCp949]), '', directory).clearReport();
  expect(readFileSync(join(directory, PROGRESS))).toEqual(
    Buffer.concat([Buffer.from('Status: in_progress\n'), hangulInCp949]),
  );
});

test('the next session reads why the last was blocked, and the end of long notes', async () => {
  const { directory } = new Repository(newFolder());
  await withNotes(
    `Status: blocked: need the key\n${'Old news.\n'.repeat(2000)}`,
    '',
    directory,
  ).prepareForSession();
  expect(new SessionNotes(workspaceIn(directory)).quote()).toEqual([
    expect.stringMatching(/Status: in_progress[^]*Cut here[^]*was blocked: need the key/),
  ]);
});

test('notes in another folder are made, hidden, read and quoted there', async () => {
  const repository = new Repository(newFolder());
  const workspace = workspaceIn(repository.directory, 'notes/agent');
  const context = new ContextFolder(workspace);

  await context.prepareForSession();
  expect(repository.has('.context')).toBe(false);
  repository.write({ 'notes/agent/PROGRESS.md': 'Status: done\n' });

  expect(context.report('').status).toBe('done');
  expect(new SessionNotes(workspace).quote()).toEqual(['--- notes/agent/PROGRESS.md ---\nStatus: done']);
  expect(repository.git('status', '--porcelain')).toBe('');
});

// Root may write anything.
(process.geteuid?.() === 0 ? describe.skip : describe)('for a user who is not root', () => {
  test.each(['.context', PROGRESS, TASK])('no session begins if it could not write %s', async (name) => {
    const { directory } = new Repository(newFolder());
    const folder = withNotes('Status: in_progress\n', 'Status: in_progress\n', directory);
    const path = join(directory, name);
    chmodSync(path, 0o555);
    const prepared = folder.prepareForSession().finally(() => chmodSync(path, 0o755));
    await expect(prepared).rejects.toMatchObject({ code: 'EACCES', path });
  });
});
