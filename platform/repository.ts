import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { HalError } from '../protocol/errors.js';
import { attempt } from './attempt.js';

/** The real path of a project's directory, which must be the top folder of a git working tree. */
export async function resolveRepository(directory: string): Promise<string> {
  if (!isDirectory(directory)) {
    throw new HalError(
      'bad_directory',
      `There is no directory ${directory}.`,
      'Correct the path, or create it.',
    );
  }
  const realPath = realpathSync.native(directory);
  const git = await execa('git', ['rev-parse', '--show-toplevel'], {
    cwd: realPath,
    env: { LC_ALL: 'C' },
    reject: false,
  });

  if (git.code === 'ENOENT') throw new HalError('bad_directory', 'git is not on PATH.', 'Install git.');
  if (git.stderr.includes('not a git repository')) {
    throw new HalError('bad_directory', `${directory} is not a git repository.`, 'Run `git init` in it.');
  }
  if (git.stderr.includes('must be run in a work tree')) {
    throw new HalError(
      'bad_directory',
      `${directory} is a bare repository, or a git folder: it has no files to work on.`,
      'Clone it, and name the clone.',
    );
  }
  if (git.failed) throw new HalError('bad_directory', `git cannot use ${directory}: ${git.stderr}`);
  if (git.stdout !== realPath) {
    throw new HalError(
      'bad_directory',
      `${directory} is not a git repository: it lies inside the one at ${git.stdout}.`,
      'Name that folder instead, or run `git init` in this one.',
    );
  }
  return realPath;
}

/** Whether the path is missing or an empty folder, so that a repository could be cloned there. */
export function isVacant(directory: string): boolean {
  return !existsSync(directory) || (isDirectory(directory) && readdirSync(directory).length === 0);
}

export function nearestFolder(path: string): string {
  return isDirectory(path) || path === dirname(path) ? path : nearestFolder(dirname(path));
}

export function isDirectory(path: string): boolean {
  return attempt(() => statSync(path).isDirectory()) ?? false;
}
