import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { projectsFromPaths, loadSavedProjects, saveProjects } from './projects.js';

let base: string;

beforeEach(() => {
  base = realpathSync(mkdtempSync(join(tmpdir(), 'halctl-')));
  jest.replaceProperty(process, 'env', { ...process.env, HAL_HOME: join(base, 'home') });
});
afterEach(() => {
  jest.restoreAllMocks();
  rmSync(base, { recursive: true });
});

function repository(path: string): string {
  execFileSync('git', ['init', '--quiet', join(base, path)]);
  return join(base, path);
}

test('a project is named after the folder as typed, and a directory counts once', async () => {
  const directory = repository('real');
  symlinkSync(directory, join(base, 'link'));

  expect(await projectsFromPaths(['link/', 'real'], base)).toEqual([{ name: 'link', directory }]);
});

test('a name is composed, and holds no "="', async () => {
  const folder = '한글 a=b'.normalize('NFD');
  repository(folder);

  expect(await projectsFromPaths([folder], base)).toMatchObject([{ name: '한글 a-b' }]);
});

test('bad directories are refused', async () => {
  repository('one/app');
  repository('two/app');
  mkdirSync(join(base, 'plain'));

  await expect(projectsFromPaths(['one/app', 'two/app'], base)).rejects.toThrow('both be the project "app"');
  await expect(projectsFromPaths(['plain'], base)).rejects.toThrow('not a git repository');
  await expect(projectsFromPaths(['absent'], base)).rejects.toThrow('There is no directory');
  await expect(projectsFromPaths([''], base)).rejects.toThrow('must not be empty');
});

test('a remembered project that has vanished is skipped with a warning', async () => {
  const kept = { name: 'kept', directory: repository('kept') };
  const warn = jest.fn();
  saveProjects([{ name: 'gone', directory: join(base, 'gone') }, kept]);

  expect(await loadSavedProjects({ warn })).toEqual([kept]);
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('Skipping the project gone'));
});
