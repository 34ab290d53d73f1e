import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { codeOf, HalError, pathOf } from '../protocol/errors.js';
import { attempt } from './attempt.js';
import { shellQuote } from './shell.js';

/** How C programs word these errors. ssh's "Permission denied (publickey)" is about no file. */
const CODES_BY_WORDING: [RegExp, string][] = [
  [/No space left on device|Out of diskspace/i, 'ENOSPC'],
  [/Disk quota exceeded/i, 'EDQUOT'],
  [/Read-only file system/i, 'EROFS'],
  [/: Permission denied$|insufficient permission for adding an object/im, 'EACCES'],
  [/: Operation not permitted$/im, 'EPERM'],
];

/** The `code` and `path` that Node would give the file system error in a program's output, if there is one. */
export function fileErrorIn(output: string, directory: string): { code?: string; path?: string } {
  for (const [wording, code] of CODES_BY_WORDING) {
    const line = output.split('\n').find((candidate) => wording.test(candidate));
    if (line === undefined) continue;
    const path = /['"]([^'"]+)['"]\)?: /.exec(line)?.[1] ?? /repository database (.+)/.exec(line)?.[1];
    return path === undefined ? { code } : { code, path: resolve(directory, path) };
  }
  return {};
}

/** As `HalError.from`, but for a file that cannot be used it finds out why, and what would mend it. */
export function explainError(thrown: unknown): HalError {
  const error = HalError.from(thrown);
  const path = pathOf(thrown);
  if (error === thrown || path === undefined) return error;
  if (error.code === 'storage_failed')
    return new HalError(error.code, error.message, `Free some space on the disk of ${path}.`);
  if (error.code !== 'permission_denied') return error;

  if (codeOf(thrown) === 'EROFS')
    return new HalError(
      error.code,
      `${path} is on a read-only file system.`,
      "Mount it writable. Under systemd, add it to the unit's ReadWritePaths.",
    );
  return explainRefusal(path);
}

function explainRefusal(path: string): HalError {
  const self = process.geteuid?.() ?? 0;
  const chain = ownersFrom(resolve(path));
  const ownAt = chain.findIndex(({ uid }) => uid === self);
  // What `sudo` has left inside the user's own folder is mended at its top. Anywhere else, chown is bad advice.
  const culprit = chain[Math.max(0, ownAt - 1)] ?? { path, uid: self };
  const [user, quoted] = [nameOf(self), shellQuote(culprit.path)];

  let hint = `Give ${user} access to it, or run the program as its owner.`;
  if (ownAt > 0) hint = `Run \`sudo chown -R ${user} ${quoted}\`.`;
  if (ownAt === 0) hint = `Run \`chmod u+rwX ${quoted}\`, and see that neither it nor its folder is locked.`;
  const message = `The user ${user} is denied access to ${path}: ${culprit.path} belongs to ${nameOf(culprit.uid)}.`;
  return new HalError('permission_denied', message, hint);
}

/** The path and the folders above it, nearest first, as far as they exist. */
function ownersFrom(path: string): { path: string; uid: number }[] {
  const uid = attempt(() => statSync(path).uid);
  const above = dirname(path) === path ? [] : ownersFrom(dirname(path));
  return uid === undefined ? above : [{ path, uid }, ...above];
}

function nameOf(uid: number): string {
  const { status, stdout } = spawnSync('id', ['-nu', String(uid)], { encoding: 'utf8' });
  return status === 0 ? stdout.trim() : String(uid);
}
