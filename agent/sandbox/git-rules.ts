// A run has to write its git folder in order to commit. These rules keep from it the parts that name programs, and other branches.
import { existsSync, lstatSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { attempt } from '../../platform/attempt.js';
import { readTextIfPresent } from '../../platform/files.js';
import { isInside, resolveRealPath } from '../../platform/paths.js';
import { isDirectory } from '../../platform/repository.js';
import type { Rule } from './rules.js';

const OTHER_REF = "it is not the run's branch";
const MAX_NESTING = 5;

/** These are made if they are missing, as only what exists can be mounted. */
const FOLDERS = ['hooks', 'info', 'hal', 'objects/info', 'refs/replace'];
const FILES = [
  'config',
  'config.worktree',
  'commondir',
  'gitdir',
  'hal-files.json',
  'hal-prepared.json',
  'hal-lock',
];

function textOf(file: string): string {
  return attempt(() => readTextIfPresent(file)) ?? '';
}

function namesIn(folder: string): string[] {
  return attempt(() => readdirSync(folder)) ?? [];
}

/** The two differ in a linked worktree. */
export function gitFoldersOf(directory: string): { own: string; common: string } {
  const dotGit = join(directory, '.git');
  const named = isDirectory(dotGit) ? undefined : /^gitdir: (.+)/.exec(textOf(dotGit))?.[1];
  if (named === undefined) return { own: dotGit, common: dotGit };
  const own = resolveRealPath(resolve(directory, named));
  return { own, common: resolveRealPath(resolve(own, textOf(join(own, 'commondir')).trim())) };
}

/** Null on a detached HEAD. */
export function branchOf(directory: string): string | null {
  return /^ref: refs\/heads\/(.+)/.exec(textOf(join(gitFoldersOf(directory).own, 'HEAD')))?.[1] ?? null;
}

/** The folders from which a clone borrows objects. */
export function lendersOf(objects: string, depth: number = 0): string[] {
  const lines = depth < MAX_NESTING ? textOf(join(objects, 'info/alternates')).split('\n') : [];
  const lenders = lines.filter(Boolean).map((line) => resolve(objects, line));
  return lenders.flatMap((lender) => [resolve(lender, '..'), ...lendersOf(lender, depth + 1)]);
}

function settingsIn(folder: string): string[] {
  for (const name of FOLDERS) attempt(() => mkdirSync(join(folder, name), { recursive: true }));
  return [
    ...[...FOLDERS, ...FILES].map((name) => join(folder, name)),
    ...submoduleFoldersIn(join(folder, 'modules')).flatMap(settingsIn),
  ];
}

/** A submodule's name may have slashes. */
function submoduleFoldersIn(folder: string): string[] {
  if (attempt(() => lstatSync(folder).isDirectory()) !== true) return [];
  if (existsSync(join(folder, 'config'))) return [folder];
  return namesIn(folder).flatMap((name) => submoduleFoldersIn(join(folder, name)));
}

/** The `.git` of each submodule, or the settings in that. A run can write the list, so nothing outside the checkout is taken from it. */
function submoduleSettingsIn(directory: string, depth: number = 0): string[] {
  const text = depth < MAX_NESTING ? textOf(join(directory, '.gitmodules')) : '';
  return [...text.matchAll(/^\s*path\s*=\s*(.+?)\s*$/gm)]
    .map(([, path = '']) => resolve(directory, path, '.git'))
    .filter(
      (dotGit) =>
        isInside(directory, dotGit) &&
        attempt(() => realpathSync(dotGit)) === dotGit &&
        dirname(dotGit) !== directory,
    )
    .flatMap((dotGit) => [
      ...(isDirectory(dotGit) ? settingsIn(dotGit) : [dotGit]),
      ...submoduleSettingsIn(dirname(dotGit), depth + 1),
    ]);
}

/** Those of a checkout and of its submodules. */
export function gitSettingsRules(directory: string): Rule[] {
  const { own, common } = gitFoldersOf(directory);
  if (!existsSync(own)) return [];
  const pointer = own === join(directory, '.git') ? [] : [join(directory, '.git')];
  return [...pointer, ...[...new Set([own, common])].flatMap(settingsIn), ...submoduleSettingsIn(directory)]
    .map((path) => attempt(() => resolveRealPath(path)) ?? path)
    .filter((path) => [directory, own, common].some((folder) => path !== folder && isInside(folder, path)))
    .map((path) => ({ path, access: 'read' }));
}

/** A new file would take the place of a packed branch, so each gets its file, or its folder, beforehand. */
function unpackSiblings(common: string, folders: string[]): void {
  for (const [, commit, name = ''] of textOf(join(common, 'packed-refs')).matchAll(
    /^(\w+) (refs\/heads\/.+)$/gm,
  )) {
    const folder = folders.findLast((one) => name.startsWith(`${one}/`)) ?? '';
    const [sibling = '', deeper] = name.slice(folder.length + 1).split('/');
    const path = join(common, folder, sibling);
    if (existsSync(path)) continue;
    attempt(() => mkdirSync(deeper === undefined ? join(common, folder) : path, { recursive: true }));
    if (deeper === undefined) attempt(() => writeFileSync(path, `${commit}\n`, { flag: 'wx' }));
  }
}

/** In a clone of Hal's, the other branches are copies that nobody else reads. */
export function refRules(directory: string, branch: string | null, isShared: boolean): Rule[] {
  const { own, common } = gitFoldersOf(directory);
  if (!existsSync(join(common, 'refs'))) return [];
  attempt(() => mkdirSync(join(common, 'refs/hal'), { recursive: true }));
  const guarded = ['refs/hal', 'packed-refs'];

  if (isShared) {
    const parts = branch?.split('/') ?? [''];
    const folders = parts.map((_part, depth) => ['refs/heads', ...parts.slice(0, depth)].join('/'));
    unpackSiblings(common, folders);
    const siblings = folders.flatMap((folder, depth) =>
      namesIn(join(common, folder))
        .filter((name) => name !== parts[depth] && !name.endsWith('.lock'))
        .map((name) => `${folder}/${name}`),
    );
    guarded.push('refs/tags', 'worktrees', ...siblings, ...(own === common ? [] : ['HEAD', 'index']));
  }
  return guarded.map((name) => ({ path: join(common, name), access: 'read', fixed: OTHER_REF }));
}
