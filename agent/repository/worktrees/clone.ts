// A run's worktree is a clone that borrows the project's objects. One from `git worktree add` would share the stash,
// the branches, the config and the hooks with the person and with every other run.
import { appendFileSync, existsSync, mkdirSync, realpathSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { spareOf } from '../../../platform/damaged-records.js';
import { commonGitFolder, git, hasCommit, listRefs, splitNul, SUBMODULE_MODE, tryGit } from '../git/index.js';
import { NETWORK_OPTIONS, PERSONAL_COMMITS_FILE } from '../remotes/index.js';
import { writeCloneSource } from './clone-source.js';
import { copyHooks } from './hooks.js';

/** Copied from the source's git folder. */
const COPIED = [
  'info/exclude',
  'info/attributes',
  'shallow',
  PERSONAL_COMMITS_FILE,
  spareOf(PERSONAL_COMMITS_FILE),
];

export interface CloneOptions {
  source: string;
  directory: string;
  commit: string;
  /** Null for a detached HEAD. */
  branch: string | null;
}

async function configFilesOf(directory: string): Promise<string[]> {
  const listing = await git(directory, [
    'config',
    '--list',
    '--includes',
    '--show-origin',
    '--name-only',
    '-z',
  ]);
  const files = splitNul(listing).flatMap((field) => (field.startsWith('file:') ? field.slice(5) : []));
  return [...new Set(files.map((file) => resolve(directory, file)))];
}

/** The clone reads the source's settings, also those of an `includeIf` for its folder, and writes only its own. */
async function inheritConfig(source: string, directory: string): Promise<void> {
  const [theirs, own] = await Promise.all([configFilesOf(source), configFilesOf(directory)]);
  const includes = theirs
    .filter((file) => !own.includes(file))
    .map((file) => `\tpath = ${JSON.stringify(file)}`);
  const hasWorkTreeSet = (await tryGit(source, ['config', 'core.worktree'])) !== null;
  const overrides = ['bare = false', 'sparseCheckout = false', ...(hasWorkTreeSet ? ['worktree = ..'] : [])];
  const lines = ['[include]', ...includes, '[core]', ...overrides.map((line) => `\t${line}`)];
  appendFileSync(join(directory, '.git/config'), `${lines.join('\n')}\n`);
}

/** Each submodule's commit, by path. */
export async function submodulesOf(directory: string): Promise<Map<string, string>> {
  if (!existsSync(join(directory, '.gitmodules'))) return new Map();
  const entries = splitNul(await git(directory, ['ls-files', '--stage', '-z']));
  return new Map(
    entries
      .filter((entry) => entry.startsWith(SUBMODULE_MODE))
      .map((entry) => [entry.slice(entry.indexOf('\t') + 1), entry.split(' ')[1] ?? '']),
  );
}

export function isCloned(directory: string): boolean {
  return existsSync(join(directory, '.git'));
}

/** Prefers the source's copy of each submodule, which needs neither the network nor a password. */
async function cloneSubmodules(source: string, directory: string): Promise<void> {
  for (const [path, commit] of await submodulesOf(directory)) {
    const from = join(source, path);
    if (isCloned(from) && (await hasCommit(from, commit))) {
      await makeClone({ source: from, directory: join(directory, path), commit, branch: null });
      await tryGit(directory, ['submodule', 'init', '--', path]);
    } else {
      // A failure is ignored: the session is told that the submodule is empty.
      await git(
        directory,
        ['submodule', 'update', '--init', '--recursive', '--', path],
        NETWORK_OPTIONS,
      ).catch(() => {});
    }
  }
}

export async function makeClone({ source, directory, commit, branch }: CloneOptions): Promise<void> {
  const [sourceFolder, gitFolder] = [await commonGitFolder(source), join(directory, '.git')];
  mkdirSync(directory, { recursive: true });
  // Bare, as that keeps the branches' names.
  await git(dirname(directory), [
    '-c',
    'clone.defaultRemoteName=origin',
    'clone',
    '--quiet',
    '--bare',
    '--shared',
    '--template=',
    sourceFolder,
    gitFolder,
  ]);
  const config = ['config', '--file', join(gitFolder, 'config')];
  await git(source, [...config, '--remove-section', 'remote.origin']);
  await git(source, [...config, 'core.bare', 'false']);

  const creation = '%(if)%(symref)%(then)%(else)create %(refname) %(objectname)%(end)';
  const input = (await listRefs(source, creation, ['refs/remotes'])).map((line) => `${line}\n`).join('');
  if (input !== '') await git(directory, ['update-ref', '--stdin'], { input });

  for (const path of COPIED.filter((one) => existsSync(join(sourceFolder, one))))
    await cp(realpathSync(join(sourceFolder, path)), join(gitFolder, path));
  await inheritConfig(source, directory);

  const target = branch === null ? ['--detach', commit] : ['-B', branch, commit];
  await git(
    directory,
    [
      '-c',
      'core.hooksPath=/dev/null',
      'checkout',
      '--quiet',
      '--force',
      '--no-recurse-submodules',
      ...target,
    ],
    NETWORK_OPTIONS,
  );
  await copyHooks(source, directory);
  await cloneSubmodules(source, directory);
  writeCloneSource(directory, { source, branch, exported: commit });
}
