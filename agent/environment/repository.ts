import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isVacant, resolveRepository } from '../../platform/repository.js';
import { shellLine } from '../../platform/shell.js';
import { REPOSITORY } from '../../protocol/environment/names.js';
import { installCommandOf, type ProjectSpec } from '../../protocol/environment/spec.js';
import { HalError, messageOf } from '../../protocol/errors.js';
import { currentBranch, git } from '../repository/git/index.js';
import { type Finding, finding } from './finding.js';

function cloneCommand(directory: string, spec: ProjectSpec | null): string | null {
  if (!spec?.remote) return null;
  return shellLine([
    'git',
    'clone',
    '--recurse-submodules',
    ...(spec.branch ? ['--branch', spec.branch] : []),
    '--',
    spec.remote,
    directory,
  ]);
}

/** `isCloning` is needed, as a clone in progress looks like a repository before its files are there. */
export async function checkRepository(
  directory: string,
  spec: ProjectSpec | null,
  isCloning: boolean,
): Promise<Finding> {
  const subject = { category: 'git', name: REPOSITORY, expected: `a repository in ${directory}` };
  if (isCloning || isVacant(directory)) {
    const missing = {
      package: REPOSITORY,
      suggestion: cloneCommand(directory, spec),
      stableActual: 'absent',
    };
    return finding(subject, 'fail', isCloning ? 'being cloned' : 'not found', { missing });
  }
  return resolveRepository(directory).then(
    () => finding(subject, 'pass', 'present'),
    (error: unknown) => finding(subject, 'fail', explain(error, directory, spec)),
  );
}

/** `git init` would be the wrong advice for a project that is to be cloned. */
function explain(error: unknown, directory: string, spec: ProjectSpec | null): string {
  const isToClone = Boolean(installCommandOf(spec, REPOSITORY) ?? spec?.remote);
  return isToClone && !existsSync(join(directory, '.git'))
    ? `${messageOf(error)} Move what is there away, and Hal asks to clone it.`
    : HalError.from(error).explanation;
}

/** Only warns: a person may have chosen another remote or branch on purpose. */
export async function checkRemote(directory: string, expected: string): Promise<Finding> {
  const settings = await git(directory, ['config', '--get-regexp', String.raw`^remote\..*\.url$`]).catch(
    () => '',
  );
  const addresses = settings.split('\n').flatMap((line) => line.slice(line.indexOf(' ') + 1) || []);
  const bare = (address: string): string => address.replace(/(\.git)?\/*$/, '');

  const subject = { category: 'git', name: 'remote', expected };
  const found = addresses.find((address) => bare(address) === bare(expected));
  return finding(subject, found ? 'pass' : 'warn', found ?? (addresses.join(', ') || 'none'));
}

export async function checkBranch(directory: string, expected: string): Promise<Finding> {
  const branch = (await currentBranch(directory)) ?? 'a detached HEAD';
  return finding(
    { category: 'git', name: 'branch', expected },
    branch === expected ? 'pass' : 'warn',
    branch,
  );
}
