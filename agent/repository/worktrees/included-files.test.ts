import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Repository } from '../../../test/support/repository.js';
import { scratchFolders } from '../../../test/support/scratch.js';
import { copyIncludedFiles, missingIgnoredFolders } from './included-files.js';

const newFolder = scratchFolders();
const IGNORED = ['.env', '.env.local', 'api/.env', 'data/a.csv', 'data/b.db', 'node_modules/a/.env'];

async function worktreeWith(files: Record<string, string>) {
  const project = new Repository(newFolder(), {
    '.gitignore': '.env*\ndata/\nnode_modules/\n',
    'api/a.js': '',
  });
  const worktree = project.cloneTo(newFolder());
  project.write({ ...Object.fromEntries(IGNORED.map((path) => [path, path])), 'draft.csv': '', ...files });
  await copyIncludedFiles(project.workspace, worktree.directory);
  return { project, worktree, copied: worktree.git('ls-files', '--others').split('\n').filter(Boolean) };
}

test('with no .worktreeinclude, a worktree gets the small ignored .env files', async () => {
  const { project, worktree, copied } = await worktreeWith({ '.env.huge': 'x'.repeat(2 ** 20 + 1) });

  expect(copied).toEqual(['.env', '.env.local', 'api/.env']);
  expect(await missingIgnoredFolders(project.workspace, worktree.directory)).toEqual([
    'data/',
    'node_modules/',
  ]);
  worktree.write({ '.env': 'changed' });
  expect(project.read('.env')).toBe('.env');
});

test.each([
  ['LF', '.env\n# Not all.\n*.csv\n'],
  ['CRLF', '.env\r\n# Not all.\r\n*.csv\r\n'],
  ['a BOM and no last line end', '\ufeff.env\r\n*.csv'],
])('a .worktreeinclude with %s gives the ignored files that it lists, and no others', async (_name, text) => {
  expect((await worktreeWith({ '.worktreeinclude': text })).copied).toEqual([
    '.env',
    'api/.env',
    'data/a.csv',
  ]);
});

test('an empty one gives nothing', async () => {
  expect((await worktreeWith({ '.worktreeinclude': '' })).copied).toEqual([]);
});

test('a file stays ignored there, also if the rule for it is not committed', async () => {
  const { worktree } = await worktreeWith({
    '.git/info/exclude': 'key[1]\n',
    '.worktreeinclude': 'key*',
    key1: '',
  });
  expect([readdirSync(worktree.directory).includes('key1'), worktree.git('status', '--porcelain')]).toEqual([
    true,
    '',
  ]);
});
